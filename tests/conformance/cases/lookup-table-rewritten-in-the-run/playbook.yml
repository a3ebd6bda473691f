- hosts: localhost
  gather_facts: false
  vars:
    cell: "{{ lookup('csvfile', 'k', file='out/t.csv', delimiter=',') }}"
  tasks:
    - copy: {dest: out/t.csv, content: "k,1\n"}
    - debug: {var: cell}
    - shell: echo k,2 > out/t.csv
    - debug: {var: cell}
