hosts 1
write() {
  { printf -- '- hosts: web\n  gather_facts: false\n  tasks:\n'
    seq -f '    - {debug: , changed_when: true, notify: h%g}' "$1"
    echo '  handlers:'
    seq -f '    - {name: h%g, debug: }' "$1"; } >site.yml
}
grows_linearly 400
