# The second run fails at a new item, and its rescue also undoes what the first run did later in the block.
hosts 1
cat >site.yml <<'YAML'
- hosts: web
  gather_facts: false
  tasks:
    - block:
        - {name: admit, shell: "test ! -e $HERE/refuse-{{ item }}", loop: "{{ peers }}"}
        - {name: deploy, shell: echo deploy >>$HERE/log}
      rescue:
        - {name: roll back, shell: echo rollback >>$HERE/log}
        - {name: stop, fail: {msg: rolled back}}
    - {name: check, shell: test ! -e $HERE/broken-h1}
YAML
first_run_breaks h1 -e '{peers: [a]}'
touch refuse-b
play --resume journal -e '{peers: [a, b]}'
exits 2
rm refuse-b
play --resume journal -e '{peers: [a, b]}'
exits 0
effects_are deploy,rollback,deploy
