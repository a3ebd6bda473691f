- hosts: nodes
  gather_facts: false
  vars: {service: billing, who: nobody}
  tasks:
    - block:
        - {name: "Start {{ service }}", fail: {msg: "{{ service }} is down"}, become_user: "{{ who }}", when: service}
      rescue:
        - debug: {msg: "{{ ansible_failed_task | dict2items | selectattr('key', 'in', ['name', 'args', 'become_user', 'when']) | items2dict }}"}
    - block:
        - {name: "Stop {{ service }}", fail: {msg: "{{ item }} {{ service }}"}, loop: [a]}
      rescue:
        - debug: {msg: ["{{ ansible_failed_task.name }}", "{{ ansible_failed_task.args }}"]}
    - block:
        - {name: "Check {{ service }}", fail: {msg: "{{ missing }}"}}
      rescue:
        - debug: {msg: ["{{ ansible_failed_task.name }}", "{{ ansible_failed_task.args }}"]}
