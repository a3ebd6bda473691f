- hosts: n1
  gather_facts: false
  tasks:
    - debug: var=limits
    - debug:
        msg: "{{ ansible_delegated_vars[item].zone }} for {{ ansible_delegated_vars[item].inventory_hostname }}"
      delegate_to: "{{ item }}"
      loop: [n1, n2]
    - debug: msg={{ ansible_delegated_vars is defined }}
    - import_role: name=sized
