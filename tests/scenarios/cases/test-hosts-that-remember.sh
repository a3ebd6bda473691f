# A simulated host starts with a state, keeps what tasks and commands leave, and can be looked at in the end.
cat >site.yml <<'YAML'
- hosts: web
  vars: {rank: play}
  tasks:
    - {name: install, package: {name: [db, curl]}}
    - {package: {name: telnet, state: absent}}
    - {name: init, command: initdb, args: {chdir: /var/lib/db, creates: VERSION}, register: init, notify: restart}
    - {name: guarded, command: once, args: {creates: /once}}
    - {slurp: {src: /var/lib/db/VERSION}, register: version, when: not ansible_check_mode}
    - {lineinfile: {path: /etc/db/db.ini, regexp: ^port, line: "port = {{ port }}"}}
    - {copy: {dest: /etc/db/a.json, content: {db: {port: "{{ port }}", of: "{{ rank }}"}}, owner: db}, tags: json}
    - {name: ruled, copy: {dest: /etc/ruled, content: x}}
    - {copy: {dest: "{{ playbook_dir }}/local", content: x}, delegate_to: localhost}
  handlers:
    - {name: restart, service: {name: db, state: restarted, enabled: true}}
YAML
cat >mock.yml <<'YAML'
version: 1
default: simulate
state: {web: {packages: [telnet], users: [db], files: {/etc/db/db.ini: "[main]\nport = 1\n"}}}
rules:
  - {task: install, leaves: {files: [/var/lib/db/]}}
  - {task: init, result: {stdout: made}, leaves: {files: {/var/lib/db/VERSION: "17"}}}
  - {task: ruled, result: {changed: false}}
YAML
cat >a.test.yml <<'YAML'
version: 1
playbook: site.yml
inventory: {web: {hosts: {w1: , w2: }}}
os: [debian-12, alpine-3]
inventory_vars: {port: 5432, rank: inventory}
mock: mock.yml
tests:
  - name: converges
    expect:
      idempotent: true
      ran: [{task: init, changed: true, hosts: web}, {task: restart, times: 1}]
      vars: {web: {version.content | b64decode: "17", init.stdout: made}}
      files:
        /etc/db/db.ini: {ini: {main: {port: 5432}}, snapshot: snapshots/db.ini, lacks: "= 1"}
        /etc/db/a.json: {json: {db: {of: play}}, owner: db, mode: 0644}
        /etc/ruled: {absent: true}
      packages: {db: present, telnet: absent}
      services: {db: {running: true, enabled: true}}
  - {name: check mode, check: true, expect: {files: {/etc/db/a.json: {absent: true}}, packages: [telnet]}}
  - {name: tagged, tags: json, inventory: "[web]\nw9\n", expect: {files: [/etc/db/a.json], not_ran: [{task: install}]}}
YAML
u test
exits 1
says '--update writes it'
u test --update
exits 0
says '6 passed'
[[ $(<snapshots/db.ini) == $'[main]\nport = 5432' && ! -e local ]]
u test -v -k tagged
exits 0
says 'TEST \[tagged \[debian-12\]\].*changed: \[w9\]'
sed -i 's/port: 5432, rank/port: 5433, rank/; s/db: present/db: absent/; s/enabled: true/enabled: false/; s/owner: db/owner: root/' a.test.yml
u test
exits 1
says "has '5433' at main.port, not 5432, and differs from its snapshot.*- port = 5432 \+ port = 5433"
says 'has the owner db, not root.*the package db on w1 is installed.*the service db on w1 is enabled'

hosts 1
play --mock mock.yml --diff -e port=7
exits 0
says '-port = 1 \+port = 7'
[[ ! -e local ]]
