- hosts: localhost
  gather_facts: false
  vars_files: [sizes.json]
