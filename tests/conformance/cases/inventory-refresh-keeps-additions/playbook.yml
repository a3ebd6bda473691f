- hosts: localhost
  gather_facts: false
  tasks:
    - group_by: key=controller
    - command: "true"
    - debug: msg="{{ groups.controller }} {{ groups.all }} {{ ansible_connection }}"

- hosts: nodes
  gather_facts: false
  tasks:
    - group_by: key=seen
    - add_host: name=extra groups=seen
    - copy: {dest: "{{ inventory_file }}", content: "[nodes]\nn2 ansible_connection=local\n"}
      run_once: true
    - meta: refresh_inventory

- hosts: localhost
  gather_facts: false
  tasks:
    - debug: msg="{{ groups.seen | sort }} {{ groups.all | sort }}"
