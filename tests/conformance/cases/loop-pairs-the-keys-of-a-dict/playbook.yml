- hosts: localhost
  gather_facts: false
  vars:
    ports: {web: 80, db: 5432}
    options: {port: 80, user: "{{ nobody | default(omit) }}"}
  tasks:
    - {debug: {msg: "{{ item }}"}, with_nested: [[a], "{{ ports }}"]}
    - {debug: {msg: "{{ item }}"}, with_together: [[1, 2], "{{ ports }}"]}
    - {debug: {msg: "{{ item }}"}, with_together: [[1, 2], ab]}
    - debug: {msg: "{{ query('dict', options) | map(attribute='key') | list }}"}
