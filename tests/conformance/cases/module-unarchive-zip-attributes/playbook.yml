- hosts: nodes
  gather_facts: false
  tasks:
    - shell: mkdir d && echo x > d/f && touch -d 2020-01-01 d/f d && zip -qr a.zip d
    - unarchive: {src: a.zip, dest: out}
    - unarchive: {src: a.zip, dest: out}
    - {unarchive: {src: a.zip, dest: out, mode: "0700"}, check_mode: true}
    - command: chmod 700 out/d
    - unarchive: {src: a.zip, dest: out}
