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

refused "$write" 'expect: {files: {/etc/a.json/: {absent: true}}}' 'exists'
refused "$write" 'expect: {packages: {"telnet*": absent}}' 'must be one name'
refused "$write" 'expect: {ran: [{task: write, args: {dest: {contains: ""}}}]}' 'needs some text'
refused "$write" 'expect: {ran: [{task: write, hosts: "debian-12,rocky9"}]}' "'rocky9' in"
refused "$write" 'expect: {vars: {"debian-12,rocky9": {ansible_system: Linux}}}' "'rocky9' in"
tagged=$'- {name: drain, command: drain, tags: drain}\n- {debug: , tags: always}'
refused "$tagged" 'tags: [drian], expect: {not_ran: [{task: drain}]}' "tag 'drian'; did you mean 'drain'"
try "$tagged" 'skip_tags: [drain], expect: {not_ran: [{task: drain}]}'
exits 0
templated='- {name: "Remove {{ what }}", file: {path: "{{ what }}", state: absent}, vars: {what: /srv}}'
refused "$templated" 'expect: {not_ran: [{task: "Remove {{ what }}"}]}' "ran, as 'web : Remove /srv'"
refused "$templated" 'expect: {not_ran: [{module: file, args: {path: "{{ what }}"}}]}' 'is not templated'
refused "$templated" 'mock: {rules: [{task: "Remove {{ what }}", result: {failed: true}}]}, expect: {}' 'exit code is 2'
refused "$write"$'\n- {name: stop, meta: end_host}' 'expect: {not_ran: [{task: stop}]}' 'is no call'
for task in '{file: {path: /a, state: directroy}, ignore_errors: true}' '{copy: {dest: /a, content: a, ownr: b}, failed_when: false}' \
  '{block: [{file: {pth: /a}}], rescue: [{debug: }]}'; do
  refused "- $task" 'expect: {}' 'hides that its arguments are refused'
done
try '- {file: {path: /nope, state: file}, ignore_errors: true}' 'expect: {}'
exits 0
refused "- copy: {dest: /etc/a, content: \"Written {{ now(fmt='%F %H:%M') }}\"}" 'expect: {idempotent: true}' 'on a second run'
download='- {name: download, get_url: {url: "https://example.invalid/a", dest: /tmp/a}}'
unpack='- {command: unpack, args: {creates: /tmp/a/b}}'
tidy=$'\n- file: {path: /tmp/a, state: absent}'
refused "$download" 'expect: {files: {/tmp/a: {absent: true}}}' "would be made by 'web : download'"
try "$download$tidy" 'expect: {files: {/tmp/a: {absent: true}}}'
exits 0
refused "$unpack$tidy" 'expect: {idempotent: true}' 'on a second run'
try "$unpack" 'expect: {idempotent: true}'
exits 0
