# A batch that stops for too many failures leaves its rescue unfinished. The resumed run starts the block over.
hosts 3
cat >site.yml <<'YAML'
- hosts: web
  gather_facts: false
  max_fail_percentage: 40
  tasks:
    - block:
        - {name: deploy, shell: "echo deploy-{{ inventory_hostname }} >>$HERE/log"}
        - {name: check, shell: test ! -e $HERE/broken-h1, run_once: true}
      rescue:
        - {name: roll back, shell: "echo rollback-{{ inventory_hostname }} >>$HERE/log"}
        - {name: stop, fail: {msg: rolled back}}
YAML
first_run_breaks h1
: >log
play --resume journal
exits 0
grep -q deploy-h1 log || fail "h1 stays rolled back: $(effects)"
! grep -q rollback log || fail "it was rolled back again: $(effects)"
