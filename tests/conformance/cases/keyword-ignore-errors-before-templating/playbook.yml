- hosts: nodes
  gather_facts: false
  vars: {lenient: false}
  tasks:
    - block: [{debug: {}, when: missing, ignore_errors: "{{ lenient }}"}]
      rescue: [{debug: {msg: condition}}]
    - block: [{debug: {}, loop: "{{ missing }}", ignore_errors: "{{ lenient }}"}]
      rescue: [{debug: {msg: loop}}]
    - block: [{debug: {msg: "{{ missing }}"}, ignore_errors: "{{ lenient }}"}]
      rescue: [{debug: {msg: argument}}]
    - block: [{debug: {}, ignore_errors: "{{ missing }}"}]
      rescue: [{debug: {msg: itself}}]
