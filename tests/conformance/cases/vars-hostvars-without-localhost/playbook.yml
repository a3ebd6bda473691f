- hosts: nodes
  gather_facts: false
  tasks:
    - debug: {msg: "{{ hostvars.keys() | sort }} {{ hostvars | length }} {{ 'localhost' in hostvars }}"}
    - {debug: {msg: hello}, delegate_to: localhost}
    - debug: {msg: "{{ hostvars.keys() | sort }} {{ hostvars | length }} {{ groups.all }}"}
    - {debug: {msg: "{{ item }}"}, with_items: "{{ hostvars }}"}
    - {debug: {msg: "{{ item.key }}"}, with_dict: "{{ hostvars }}", loop_control: {label: x}}
    - {debug: {msg: "{{ item }}"}, loop: "{{ hostvars | list }}"}
