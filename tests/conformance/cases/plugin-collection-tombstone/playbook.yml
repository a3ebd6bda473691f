- hosts: localhost
  gather_facts: false
  tasks:
    - acme.tools.adze:
