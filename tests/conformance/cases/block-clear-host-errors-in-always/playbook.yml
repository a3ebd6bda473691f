- name: a host goes on from the always that clears its errors
  hosts: nodes
  gather_facts: false
  tasks:
    - block:
        - fail:
          when: inventory_hostname == 'n1'
      always:
        - meta: clear_host_errors
    - debug: var=inventory_hostname

- name: a host that waits for its always is cleared by another
  hosts: nodes
  gather_facts: false
  tasks:
    - block:
        - fail:
          when: inventory_hostname == 'n1'
        - meta: clear_host_errors
        - debug: msg=body
      always:
        - debug: msg=always
    - debug: msg=after

- name: with no always it waits for the next play
  hosts: nodes
  gather_facts: false
  tasks:
    - fail:
      when: inventory_hostname == 'n1'
    - meta: clear_host_errors
    - debug: msg=after

- hosts: nodes
  gather_facts: false
  tasks:
    - debug: msg=last
