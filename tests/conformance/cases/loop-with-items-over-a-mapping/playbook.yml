- hosts: nodes
  gather_facts: false
  vars: {ports: {http: 80, ssh: 22}}
  tasks:
    - {debug: {msg: "{{ item }}"}, with_items: "{{ ports }}"}
    - {debug: {msg: "{{ item }}"}, with_items: ["{{ ports }}"]}
