- hosts: nodes
  gather_facts: false
  tasks: [{set_fact: {cached: live, cacheable: true}}, {set_fact: {plain: live}}, {include_vars: {file: pick.yml}}]
- hosts: nodes
  gather_facts: false
  vars_files: ["{{ cached }}-a.yml", "{{ plain }}-b.yml", "{{ picked }}-c.yml", "{{ hostvars[inventory_hostname].plain }}-d.yml"]
  tasks: [{debug: {msg: "{{ [a is defined, b is defined, c is defined, d is defined] }}"}}]
