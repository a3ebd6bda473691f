- hosts: localhost
  gather_facts: false
  tasks:
    - include_tasks: more.yml
