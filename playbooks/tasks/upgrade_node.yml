- name: Drain the node
  command: test {{ inventory_hostname in fail_hosts.split(',') }} = False

- import_tasks: upgrade.yml
  vars:
    component: node
