- hosts: nodes
  gather_facts: false
  vars: {ansible_shell_executable: /bin/bash}
  tasks:
    - {shell: 'echo "${BASH_VERSION:+bash}"', register: own}
    - {shell: {cmd: 'echo "${BASH_VERSION:+bash}"', executable: /bin/sh}, register: named}
    - {script: plain.sh, register: script}
    - debug: {msg: "{{ [own.stdout, named.stdout, script.stdout] }}"}
