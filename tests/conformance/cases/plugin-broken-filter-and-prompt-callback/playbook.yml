- hosts: localhost
  gather_facts: false
  vars_prompt:
    - {name: size, prompt: How many, default: "4", private: false}
  tasks:
    - debug:
        msg: "{{ size | int | twice }}"
