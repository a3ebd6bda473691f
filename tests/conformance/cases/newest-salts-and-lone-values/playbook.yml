- hosts: localhost
  gather_facts: false
  vars:
    port: 8080
    nothing: null
    gaps: [1, "{{ omit }}", 2]
  tasks:
    - debug: {msg: "{{ 'x' | password_hash(item.0, item.1, rounds=item.2) }}"}
      loop:
        - [sha512, mysecretsalt, 5000]
        - [sha512, abcdefghijklmnop, 5000]
        - [sha256, abcd, 1000]
        - [md5, abcdefgh, null]
        - [bcrypt, abcdefghijklmnopqrstuu, 4]
    - {debug: {msg: "{{ item }}"}, with_together: ["{{ gaps }}", [a, b, c]]}
    - debug: {msg: "v={{ ('a' if false) | default('d') }} {{ {'b': 1, 'a': 2} | pprint }}"}
    - {command: {argv: [printf, "[%s]", a, "{{ nothing }}"]}, register: printed}
    - debug: {var: printed.stdout}
    - {template: {src: "{{ item }}.j2", dest: "{{ playbook_dir }}/{{ item }}.out", mode: "0644"}, loop: [number, empty, text]}
    - debug: {msg: "{{ query('file', 'number.out', 'empty.out', 'text.out', rstrip=false) }}"}
