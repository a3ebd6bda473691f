# A rollback that would do nothing, or that did not finish, is never passed over in silence.
hosts 2
cat >site.yml <<'YAML'
- name: Upgrade
  hosts: web
  gather_facts: false
  max_fail_percentage: 0
  tags: upgrade
  tasks:
    - shell: "echo up {{ inventory_hostname }} >>log"
    - command: "test ! -e broken-{{ inventory_hostname }}"
YAML
cat >undo.yml <<'YAML'
- {hosts: web, gather_facts: false, tasks: [{command: "test ! -e stuck-{{ inventory_hostname }}"}]}
- {name: Tell, hosts: wbe, gather_facts: false, tasks: [{command: "true", tags: tell}]}
YAML
printf 'version: 1\nplays: [{name: Upgrade, on_abort: undo.yml}]\n' >rollout.yml
play --rollout rollout.yml --tags upgrade
exits 5
says 'leave out every task of the rollback'
effects_are ''
play --rollout rollout.yml --tags upgrade,tell
exits 0
says 'leave out 1 of the 2 tasks'

first_run_breaks h1 --rollout rollout.yml
says "play 'Tell' is skipped"
play --rollout rollout.yml --resume journal
exits 0
! warns 'did not finish' || fail "a finished rollback is called unfinished"

touch stuck-h2
first_run_breaks h1 --rollout rollout.yml
play --rollout rollout.yml --resume journal
exits 0
says 'The rollback did not finish on h2\.'
play --rollout rollout.yml --resume journal
! warns 'did not finish' || fail "the warning outlives the play's second start"
