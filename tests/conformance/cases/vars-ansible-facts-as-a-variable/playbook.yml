- hosts: nodes
  gather_facts: false
  tasks:
    - {debug: {var: ansible_facts}, vars: {ansible_facts: {from: task}}}
    - debug: {var: ansible_facts}
    - set_fact: {ansible_facts: {from: fact}}
    - set_fact: {later: 1, cacheable: true}
    - debug: {msg: ["{{ ansible_facts }}", "{{ hostvars.n1.ansible_facts }}"]}
