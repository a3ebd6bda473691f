# Items that the host answered along with an earlier one are on record like any other, and so is the one that changed.
hosts 1
mkdir d{1..6} d{8..12}
cat >site.yml <<'YAML'
- hosts: web
  gather_facts: false
  tasks:
    - {name: folders, file: {path: "$HERE/d{{ item }}", state: directory}, with_sequence: count=12, notify: reload}
    - {name: check, shell: test ! -e $HERE/broken-h1}
  handlers:
    - {name: reload, shell: echo reload >>$HERE/log}
YAML
first_run_breaks h1 -vv
says 'along with an earlier item'
rmdir d3
play --resume journal
exits 0
says '12 results were recorded earlier'
[[ ! -e d3 ]] || fail "a recorded item ran again"
effects_are reload
