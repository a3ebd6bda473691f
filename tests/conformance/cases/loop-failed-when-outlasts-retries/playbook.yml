- hosts: n1
  gather_facts: false
  tasks:
    - command: "true"
      loop: [1, 2]
      register: tried
      until: false
      retries: 1
      delay: 0
      failed_when: false
    - debug: var=tried.failed
    - debug: var=item
      with_items: "{{ {'a': 1, 'b': 2} }}"
