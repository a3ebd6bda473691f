- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "{{ [same, sum, list, flag, nothing, half] }} {{ group_names }}"}
