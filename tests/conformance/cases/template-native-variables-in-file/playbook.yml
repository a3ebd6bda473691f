- hosts: localhost
  gather_facts: false
  vars: {sum: "{{ 1 + 1 }}", nothing: "{{ none if true }}", digits: "{{ '12' }}", items: "{{ [1] }}"}
  tasks:
    - template: {src: t.j2, dest: out/t}
    - debug: {msg: "{{ lookup('template', 't.j2') }}"}
    - debug: {msg: "{{ lookup('template', 't.j2', jinja2_native=true) }}"}
    - debug: {msg: "a {{ none }} {{ digits | type_debug }}"}
