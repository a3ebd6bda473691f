- hosts: n1
  gather_facts: false
  roles: [web, db]
  tasks:
    - debug: msg=changed
      changed_when: true
      notify: "db : reload"
