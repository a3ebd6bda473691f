# Each of these would pass whatever the role did, or although the role is wrong.
mkdir -p web/tasks
try() {
  printf '%s\n' "$1" >web/tasks/main.yml
  printf 'version: 1\nrole: web\nos: [debian-12, rocky-9]\nmock: {default: simulate}\ntests: [{name: t, %s}]\n' "$2" >web.test.yml
  u test
}
refused() { try "$1" "$2"; [[ $code != 0 ]] || fail "passed: $2"; says "$3"; }

write='- {name: write, copy: {dest: /etc/a.json, content: {tls: false}}}'
try "$write" 'expect: {idempotent: true, ran: [{task: "web : write"}], failed: [], files: {/etc/a.json: {json: {tls: false}}}}'
exits 0
try "$write" 'mock: {state: {all: {users: [www-data, nobody]}}}, expect: {}'
exits 0
refused "$write" 'tags: [nope], expect: {idempotent: true}' 'no task ran'
refused "$write" 'expect: {files: {etc/a.json: {absent: true}}}' 'absolute path'
refused "$write" 'expect: {files: {"/etc/*.json": {absent: true}}}' 'no glob'
refused "$write" 'expect: {files: {/etc/nope: []}}' 'expects nothing'
refused "$write" 'expect: {files: {/etc/a.json: {contains: ""}}}' 'needs some text'
refused "$write" 'expect: {files: {/etc/a.json: {lacks: "{{ port }}"}}}' 'not templated'
refused "$write" 'expect: {files: {/etc/a.json: {hosts: "debian-12,rocky9"}}}' "'rocky9' in"
refused "$write" 'expect: {files: {/etc/a.json: {json: {tls: 0}}}}' 'has False at tls'
refused '- fail:' 'expect: {exit_code: 2, failed: []}' 'does not list'
refused '- apt: {name: nginx}' 'expect: {packages: [nginx]}' 'failed on rocky-9: apt cannot run'
for task in 'reboot:' 'copy: {dest: /etc/a, content: "{{ ansible_date_time.iso8601 }}"}' \
  "copy: {dest: /etc/a, content: \"{{ lookup('password', '/dev/null') }}\"}"; do
  refused "- $task" 'expect: {idempotent: true}' 'on a second run'
done
try "- copy: {dest: /etc/a, content: \"pw={{ lookup('password', 'kept') }}\"}" 'expect: {idempotent: true, files: {/etc/a: {matches: "pw=.+"}}}'
exits 0
test ! -e kept
