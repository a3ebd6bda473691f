# A known defect: the second batch runs although the first exceeded the threshold. The next play does not.
- hosts: nodes
  gather_facts: false
  tasks:
    - {fail: {}, when: inventory_hostname == 'n1'}
- hosts: nodes
  gather_facts: false
  serial: 2
  max_fail_percentage: 0
  tasks:
    - {fail: {}, when: inventory_hostname == 'n2'}
    - debug: msg=upgraded
- hosts: localhost
  gather_facts: false
  tasks:
    - debug: msg=unreached
