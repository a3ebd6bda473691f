- include_tasks: "{{ item }}"
  loop: [role-and-sibling.yml, playbook-and-sibling.yml]
- include_tasks: sibling.yml
  ignore_errors: true
  when: false
