- hosts: all
  gather_facts: false
  tasks:
    - copy: {content: "{{ ansible_version.full }}\n", dest: "{{ playbook_dir }}/converged", mode: "0644"}
