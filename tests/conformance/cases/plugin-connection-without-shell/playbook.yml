- hosts: switch
  gather_facts: false
  tasks:
    - raw: show version
      register: version
    - raw: show users
      become: true
      become_user: operator
      register: users
    - raw: dance
      register: unknown
      ignore_errors: true
    - tell_pin:
      register: told
    - debug:
        msg: "{{ [version.stdout_lines, users.stdout, unknown.rc, unknown.stderr, told.pin] }}"

- hosts: flaky
  gather_facts: false
  tasks:
    - ping:
