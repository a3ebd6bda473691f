- hosts: localhost
  gather_facts: false
  tasks:
    - template: {src: t.j2, dest: "out/{{ item }}", output_encoding: "{{ item }}"}
      loop: [cp1252, iso8859_15, cp858, utf-8-sig, utf-16, utf-32-be, gb18030]
    - {template: {src: t.j2, dest: out/latin, output_encoding: latin-1}, ignore_errors: true}
