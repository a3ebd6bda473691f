- hosts: nodes
  gather_facts: false
  vars: {colour: red}
  tasks:
    - {debug: {msg: "{{ 'check diff tags skip_tags subset forks extra_vars args become remote_user step' | options }}"}, tags: one}
