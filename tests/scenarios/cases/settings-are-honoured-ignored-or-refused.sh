hosts 1
cat >site.yml <<'YAML'
- {hosts: web, gather_facts: false, tasks: [{command: "true", become: true}]}
YAML
# The stand-in for sudo only notes its arguments.
printf '#!/bin/sh\necho "$1 $3 $4" >>"$HERE/log"\nexit 1\n' >note
chmod +x note
printf '[defaults]\nkeep_remote_files = yes\npipelining = yes\n' >ansible.cfg
printf '[sudo_become_plugin]\nexecutable = %s/note\nflags = -E\nuser = deploy\n' "$HERE" >>ansible.cfg
play
[[ $(head -n 1 log) == '-E -u deploy' ]] || fail "sudo got: $(effects)"
warns 'keep_remote_files in \[defaults\] has no effect' || fail "no warning"
! warns pipelining || fail "a warning of what is harmless"
ANSIBLE_RUN_VARS_PLUGINS=start play
exits 5
says run_vars_plugins
play -e 'ansible_connection=ssh ansible_ssh_executable=/bin/false ansible_ssh_pkcs11_provider=/lib/card.so'
exits 2
says ansible_ssh_pkcs11_provider
