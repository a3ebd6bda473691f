# `port` sees the conditions of `meta` tasks, and the variables that say where a task runs.
hosts 1
printf 'version: 1\ndefault: ok\n' >mock.yml
cat >site.yml <<'YAML'
- hosts: web
  gather_facts: false
  vars: {slot: "{{ 2 + 2 }}"}
  tasks:
    - {meta: end_host, when: slot == 4}
    - {command: "true", vars: {ansible_user: "app{{ slot * 2 }}"}}
    - {command: "true", vars: {ansible_port: "{{ 2000 + 22 }}"}}
YAML
u port -i hosts site.yml --mock mock.yml
exits 1
says 'site.yml:5: .*when: slot == 4'
says 'site.yml:6: .*app44.* -> .*app8'
says '2 places differ'
