- hosts: n1
  gather_facts: false
  tasks:
    - {debug: {msg: "{{ missing }}"}, register: error, ignore_errors: true}
    - {fail: {}, register: failure, ignore_errors: true}
    - debug: msg="{{ [error.changed is defined, failure.changed is defined] }}"
