- hosts: nodes
  gather_facts: false
  tasks:
    - copy: {content: "café=1\n\u00a0\nÉté=2\nplain=3\n", dest: "out/{{ item }}"}
      loop: [a, b]
    - lineinfile: {path: out/a, regexp: '^\s*$|^\w+=1', state: absent}
    - lineinfile: {path: out/a, regexp: '^(caf..)=', line: '\1=é', backrefs: true}
    - lineinfile: {path: out/a, insertafter: '(?i)^été', line: last}
    - blockinfile: {path: out/b, insertbefore: '^\w+=[12]', block: x}
    - copy: {content: "one\rtwo\r", dest: out/c}
    - blockinfile: {path: out/c, insertbefore: '^two', block: x}
    - {wait_for: {path: out/a, search_regex: '^(\w+)(\W+)='}, register: found}
    - debug: {var: found.match_groups}
