# Each test below is wrong in one way, under any mock, and says how.
echo '- {name: "Reboot {{ when_ }}", reboot: }' >late-a.yml
expect() {
  printf 'version: 1\nos: rocky-9\nmock: {default: %s}\nplaybook: [{name: Site, hosts: web, tasks: [%s]}]\ntests: [{name: t, expect: %s}]\n' \
    "$default" "$1" "$2" >a.test.yml
  UNDERSTUDY_PYTHON=/no/python u test
}
wrong() { expect "$1" "$2"; exits 1; says "$3"; }
right() { expect "$1" "$2"; exits 0; }
line='{name: listen, lineinfile: {dest: /etc/hosts, line: "listen [::]:80", mode: 0640}}'
for default in ok simulate; do
  wrong '{file: {path: /a, state: directroy}}' '{}' 'value of state must be one of'
  wrong '{file: {path: /tmp, mode: rwx}}' '{}' 'mode must be'
  wrong '{copy: {content: a, dest: /a, onwer: root}}' '{}' 'Unsupported parameters.*onwer'
  wrong '{package: {name: a, state: there}}' '{}' 'value of state'
  wrong '{service: {name: a, enable: true}}' '{}' 'enable'
  wrong '{debconf: {name: a, questoin: 1}}' '{}' "Did you mean 'question'"
  wrong '{copy: {src: gone, dest: /a}}' '{}' 'Could not find.*gone'
  wrong '{script: gone.sh}' '{}' 'Could not find.*gone'
  wrong '{ansible.builtin.comand: x}' '{}' 'comand'
  wrong "{debug: {msg: \"{{ lookup('ansible.builtin.evn', 'A') }}\"}}" '{}' 'evn'
  right '{fetch: {src: /etc/hosts, dest: got, flat: true}}, {copy: {src: got, dest: /a}}' '{}'

  wrong "$line" '{not_ran: [{module: linefile}]}' "did you mean 'lineinfile'"
  wrong "$line" '{not_ran: [{args: {lien: x}}]}' "has the argument 'lien'"
  wrong "$line" '{not_ran: [{args: {path: /etc/host}}]}' 'can never match'
  wrong "$line, {ping: }" '{not_ran: [{task: listen, module: ping}]}' 'can never match'
  wrong "$line" '{ran: [{task: listen, args: {line: "listen 81"}}]}' 'nearest call.*- listen 81 \+ listen \[::\]:80'
  wrong "$line" '{ran: [{task: listen, times: 2}]}' 'ran 1 times on rocky-9, not 2'
  wrong "$line" '{ran: [{task: listen, user: db}]}' '- db \+ root'
  right "$line" '{ran: [{args: {path: /etc/hosts, line: {contains: "[::]"}, mode: "u=rw,g=r"}}, {args: {mode: "640"}}]}'
  right '{debug: {msg: "{{ 1 + 1 }} up"}}, {assert: {that: true, msg: no good}}' '{ran: [{args: {msg: 2 up}}, {args: {fail_msg: no*}}]}'
  right '{include_tasks: "late-{{ x }}.yml", when: false}' '{not_ran: [{module: reboot}, {task: Reboot now}]}'
  right '{command: "a {{ item }}", loop: [1, 2], become: true, become_user: db}' '{ran: [{module: command, times: 2, user: db}]}'
  wrong '{name: a, ping: , when: 1 > 2}' '{ran: [{task: a}]}' 'skipped on rocky-9, since this is false: 1 > 2'

  wrong '{name: a, fail: {msg: no way}}, {name: b, ping: }' '{failed: [{task: b}]}' "'a' failed on rocky-9, which"
  wrong '{name: a, fail: {msg: no way}}' '{failed: [{task: a, msg: other}]}' 'another message.*no way'
  wrong '{name: a, ping: }' '{failed: [{task: a}]}' 'did not fail'
done
wrong '{copy: {content: hunter2, dest: /a}, no_log: true}' '{files: {/a: {contains: x}}, ran: [{module: copy, args: {content: x}}]}' 'no_log hides'
! grep -q hunter2 out err || fail "a secret was shown"
default=ok wrong '{ping: }' '{files: {/a: {absent: true}}}' 'only a simulated host'
