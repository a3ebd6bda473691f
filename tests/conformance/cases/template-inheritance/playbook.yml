- hosts: nodes
  gather_facts: false
  vars: {title: "a < b", page: base.j2}
  tasks:
    - template: {src: child.j2, dest: out/page}
    - debug: {msg: "{{ lookup('template', 'escaping.j2') }}"}
    - debug: {msg: "{{ lookup('template', 'about.j2') }}"}
