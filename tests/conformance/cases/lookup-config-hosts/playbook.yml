- hosts: n1
  gather_facts: false
  vars: {ansible_ssh_port: "2022"}
  tasks:
    - debug:
        msg:
          - "{{ query('config', 'DEFAULT_FORKS', 'DEFAULT_BECOME', 'DEFAULT_REMOTE_USER', 'DEFAULT_ROLES_PATH', 'TAGS_SKIP') }}"
          - "{{ query('config', 'port', 'timeout', plugin_type='connection', plugin_name='ssh', show_origin=true) }}"
          - "{{ query('config', 'NO_SUCH_SETTING', on_missing='skip') }}"
          - "{{ [query('inventory_hostnames', 'all:!n1'), query('inventory_hostnames', 'nobody')] }}"
          - "{{ lookup('env', 'HOME', default=undef()) is string }}"
          - "{{ lookup('url', 'http://127.0.0.1:@CLOSED_PORT@/', errors='ignore') }}"
    - debug: {var: item}
      with_items: {a: 1, b: 2}
    - debug: {var: item}
      with_list: {a: 1}
      ignore_errors: true
