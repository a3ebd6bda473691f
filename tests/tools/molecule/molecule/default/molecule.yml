driver:
  name: default
  options:
    managed: false
    ansible_connection_options: {ansible_connection: local}
platforms:
  - name: here
prerun: false
scenario:
  test_sequence: [syntax, converge, idempotence, check, verify]
