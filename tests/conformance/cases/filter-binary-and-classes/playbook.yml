- hosts: nodes
  gather_facts: false
  vars: {word: text, copied: "{{ word }}", joined: "{{ word }}s", data: "/4D+AA=="}
  tasks:
    - copy: {content: "{{ data | b64decode }}", dest: out/data}
    - debug: {msg: "{{ lookup('file', 'out/data') | b64encode }}"}
    - debug: {msg: "{{ [word, copied, joined, 'a: b' | from_yaml | first] | map('type_debug') }}"}
    - debug: {msg: "{{ 6 // item }}"}
      loop: [0, 2]
      ignore_errors: true
    - debug: {msg: "{{ 1 | regex_escape('other') }}"}
      register: refused
      ignore_errors: true
    - debug: {var: refused.msg}
