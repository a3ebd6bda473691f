- name: Every kind of event
  hosts: all
  gather_facts: false
  tasks:
    - {name: change, command: "true", notify: tell}
    - {name: items, debug: {msg: "{{ item }}"}, loop: [1, 2], when: item == 1}
    - {name: retry, command: "false", retries: 1, delay: 0, ignore_errors: true}
    - {name: skip, debug: {}, when: false}
    - {name: include, include_tasks: more.yml}
    - block: [{name: stumble, fail: {}}]
      rescue: [{name: recover, set_stats: {data: {recovered: 1}}}]
    - {name: fall, fail: {}, when: inventory_hostname == 'two'}
  handlers:
    - {name: tell, debug: {msg: told}}
