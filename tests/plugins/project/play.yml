- hosts: things
  gather_facts: false
  tasks:
    - name: Describe
      debug:
        msg: "{{ colour }} {{ size }}"
