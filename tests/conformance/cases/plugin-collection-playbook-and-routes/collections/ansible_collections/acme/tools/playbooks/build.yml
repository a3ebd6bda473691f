- hosts: all
  gather_facts: false
  collections: [acme.other]
  roles: [plain]
  tasks:
    - auger:
    - whistle:
