write() {
  hosts "$1"
  cat >site.yml <<'YAML'
- hosts: web
  gather_facts: false
  strategy: free
  tasks:
    - {debug: , changed_when: true, notify: told}
    - {block: [{fail: }], rescue: [{set_fact: {rescued: true}}]}
    - {include_tasks: more.yml}
    - {meta: end_host, when: rack == 'r1'}
  handlers: [{name: told, debug: }]
YAML
  echo '- debug:' >more.yml
}
grows_linearly 400
