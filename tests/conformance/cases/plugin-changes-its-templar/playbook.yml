- hosts: localhost
  gather_facts: false
  vars: {who: etcd}
  tasks:
    - render: {how: "{{ item }}"}
      loop: [search path, search path for a while, delimiters for a while, setting, global, filter, nothing]
      register: rendered
    - debug: {msg: "{{ rendered.results | map(attribute='text') | list }}"}
