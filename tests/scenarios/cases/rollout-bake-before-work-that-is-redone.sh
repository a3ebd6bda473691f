# Batches that an earlier run completed still bake, if a resume finds work in them.
hosts 2
echo '- {name: Up, hosts: web, serial: 1, gather_facts: false, tasks: [{name: restart, command: "true"}]}' >site.yml
play --journal journal
printf 'version: 1\nplays: [{name: Up, bake: 1h}]\n' >rollout.yml
play --rollout rollout.yml --resume journal
exits 0
start --rollout rollout.yml --resume journal --redo restart
await grep -q 'Baking for' started.out
u stop journal
finish
exits 99
