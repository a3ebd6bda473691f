# A handler that was forced on a failed host has not seen the tasks that the resume does.
hosts 2
cat >site.yml <<'YAML'
- hosts: web
  gather_facts: false
  force_handlers: true
  tasks:
    - {shell: "echo configure {{ inventory_hostname }} >>log", notify: restart}
    - command: "test ! -e broken-{{ inventory_hostname }}"
    - shell: "echo upgrade {{ inventory_hostname }} >>log"
  handlers: [{name: restart, shell: "echo restart {{ inventory_hostname }} >>log"}]
YAML
first_run_breaks h1
grep -q 'restart h1' log
: >log
play --resume journal
exits 0
effects_are 'upgrade h1,restart h1'
play --resume journal --redo restrat
effects_are 'upgrade h1,restart h1'
warns "--redo 'restrat' matched no task.*Did you mean 'restart'" || fail "no warning of the misspelt name"
