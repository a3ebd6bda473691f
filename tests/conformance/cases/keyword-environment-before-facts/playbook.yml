- hosts: nodes
  gather_facts: false
  vars: {extended: "{{ ansible_env.PATH }}:/opt"}
  ignore_errors: true
  tasks:
    - {debug: {msg: direct}, environment: {PATH: "{{ ansible_env.PATH }}:/opt"}}
    - {debug: {msg: indirect}, environment: {PATH: "{{ extended }}"}}
    - {debug: {msg: namespaced}, environment: {PATH: "{{ ansible_facts.env.PATH }}"}}
    - {debug: {msg: other}, environment: {PATH: "{{ missing }}"}}
