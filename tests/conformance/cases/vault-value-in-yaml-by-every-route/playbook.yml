- hosts: localhost
  gather_facts: false
  vars:
    token: &token !vault |
              $ANSIBLE_VAULT;1.1;AES256
              66366437663732623231323833323563663033373736653763393862646561643566396530353562
              3131623134633964303336323738356366636261333439630a343761393736376136306436633730
              65303138623535303862353334666566653766613835373565323763363736613063666134303564
              6239633866356336320a643130646632326635326632653936633965356431666265306234373531
              3761
    conf: {db: {password: *token}, port: "{{ 1 }}"}
    printed: "{{ token }}"
    copied: "{{ conf }}"
  tasks:
    - set_fact: {direct: *token, templated: "{{ token }}"}
    - debug: {msg: "{{ [token] | to_yaml }}{{ conf | combine({'a': 1}) | to_nice_yaml }}"}
    - debug: {msg: "{{ [printed, copied, token | string, token ~ ''] | to_yaml }}"}
    - debug: {msg: "{{ [direct] | to_yaml }}{{ [templated] | to_yaml }}{{ [hostvars.localhost.direct] | to_yaml }}"}
    - debug: {msg: "{{ [lookup('vars', 'token')] | to_yaml }}{{ query('vars', 'conf') | to_yaml }}"}
    - debug: {msg: "{{ conf | to_json }} {{ conf | to_json(vault_to_text=false) }} {{ token is string }} {{ token | type_debug }}"}
    - {debug: {msg: "{{ [item] | to_yaml }}"}, loop: [*token], loop_control: {label: literal}}
    - {debug: {msg: "{{ [item] | to_yaml }}"}, loop: "{{ [token] }}", loop_control: {label: templated}}
    - {debug: {msg: "{{ item | to_yaml }}"}, with_dict: "{{ conf.db }}", loop_control: {label: dict}}
