- hosts: localhost
  gather_facts: false
  tasks:
    - debug: {msg: "{{ lookup('template', 'sub/main.j2') }}"}
    - template: {src: sub/main.j2, dest: out/main}
    - debug:
        msg:
          - "{{ query('template', 'lone.j2', template_vars={'n': item}) }}"
          - "{{ query('template', 'lone.j2', template_vars={'n': item}, convert_data=false) }}"
      loop: [2, 1.5, true, "2", [1]]
