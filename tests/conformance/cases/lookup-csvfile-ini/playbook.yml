- hosts: nodes
  gather_facts: false
  tasks:
    - debug:
        msg:
          - "{{ lookup('csvfile', 'web', file='ports.csv', delimiter=',', col=2) }}"
          - "{{ query('csvfile', 'db file=ports.csv delimiter=,', 'a, b') }}"
          - "{{ lookup('csvfile', '80', file='ports.csv', delimiter=',', keycol=1, col=-1) }}"
          - "{{ [query('csvfile', 'no', file='ports.csv'), query('csvfile', 'no', file='ports.csv', default='none')] }}"
          - "{{ query('ini', 'URL', 'note', 'shared', 'absent', file='app.ini', section='main') }}"
          - "{{ query('ini', '^(host|port)$ section=main file=app.ini re=true') }}"
          - "{{ lookup('ini', 'url', file='app.ini', section='main', interpolation=false) }}"
          - "{{ lookup('ini', 'host section=main file=app.ini default=two words', case_sensitive=true) }}"
    - debug: {msg: "{{ lookup('ini', 'host', file='app.ini', section='other') }}"}
      ignore_errors: true
    - debug: {msg: "{{ lookup('csvfile', 'web file=ports.csv column=1') }}"}
      ignore_errors: true
    - debug: {msg: "{{ lookup('csvfile', 'web', file='ports.csv', delimiter=',', col=9, errors='ignore') }}"}
    - debug: {msg: "{{ lookup('no_such_lookup', errors='ignore') }}"}
      ignore_errors: true
