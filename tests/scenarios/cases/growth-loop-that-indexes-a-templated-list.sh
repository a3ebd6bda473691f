hosts 1
write() {
  cat >site.yml <<YAML
- hosts: web
  gather_facts: false
  vars:
    domain: example.org
    names: [$(seq -f '"n%g.{{ domain }}"' -s, "$1")]
  tasks: [{debug: {msg: "{{ names[item] }}"}, loop: "{{ range($1) }}"}]
YAML
}
grows_linearly 150
