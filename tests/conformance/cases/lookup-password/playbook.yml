- hosts: nodes
  gather_facts: false
  tasks:
    - debug:
        msg:
          - "{{ lookup('password', 'out/keys/db length=12 seed=a') }}"
          - "{{ lookup('password', 'out/keys/db length=30') }}"
          - "{{ lookup('password', 'out/with space chars=digits,,,hexdigits seed=b') }}"
          - "{{ lookup('password', '/dev/null', chars=['punctuation', 'xy'], seed=7, length=40) }}"
          - "{{ lookup('password', 'salted encrypt=md5_crypt') }}"
          - "{{ lookup('password', 'salted') }}"
          - "{{ lookup('password', '/dev/null') != lookup('password', '/dev/null') }}"
    - debug: {msg: "{{ lookup('password', '/dev/null size=3') }}"}
      ignore_errors: true
