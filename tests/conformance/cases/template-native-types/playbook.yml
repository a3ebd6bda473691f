- hosts: nodes
  gather_facts: false
  vars: {n: 2, digits: "7", nothing: ~}
  tasks:
    - debug:
        msg:
          - "{{ n + 1 }}"
          - "{{ n / 4 }}"
          - "{{ digits }}"
          - "{{ n }}{{ n }}"
          - "{{ n | string }}"
          - "'{{ n }}'"
          - "{{ nothing }}"
          - "[{% for x in [1, 2] %}{{ x }},{% endfor %}]"
          - "{{ lookup('template', 'data.j2') }}"
          - "{{ lookup('template', 'data.j2', jinja2_native=true) }}"
