- hosts: all
  gather_facts: false
  tasks:
    - slurp: {src: "{{ playbook_dir }}/converged"}
      register: converged
    # Only understudy has this filter built in, so Ansible itself cannot pass for it.
    - assert: {that: "converged.content | b64decode | oo_split('.') | length == 3"}
