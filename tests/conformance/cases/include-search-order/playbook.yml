- hosts: nodes
  gather_facts: false
  tasks:
    - include_role: {name: app, tasks_from: setup/start}
    - import_role: {name: app, tasks_from: setup/start}
    - include_role: {name: app}
    - include_tasks: sub/outer.yml
