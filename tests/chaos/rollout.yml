# Each command notes its task's name in `log`, so that the checker can count what really ran.
- name: Roll out
  hosts: fleet
  serial: [2, 6]
  gather_facts: false
  tasks:
    - set_fact:
        token: "{{ 1000000000 | random }}"

    - name: drain
      shell: echo drain >>~/log; rm -f ~/serving; echo {{ token }} | tee ~/token
      register: drained

    - name: announce
      shell: echo {{ inventory_hostname }} >>announced
      delegate_to: localhost
      run_once: true

    - name: release
      copy: {src: release, dest: ~/release}
      notify: restart

    - name: configure
      template: {src: settings.j2, dest: ~/settings, validate: grep -q ^end %s}
      notify: reload

    - name: enlist
      lineinfile: {path: ~/members, line: "{{ item }}"}
      loop: [one, two]

    - block:
        - name: probe
          command: "false"
      rescue:
        - name: recover
          shell: echo recover >>~/log

    - meta: flush_handlers

    - name: await
      shell: echo await >>~/log; [ $(grep -c await ~/log) -gt 1 ]
      register: health
      until: health.rc == 0
      delay: 0

    - name: collect
      fetch: {src: "~/settings", dest: "collected/{{ inventory_hostname }}", flat: true}

    - name: serve
      shell: echo serve >>~/log; touch ~/serving

  handlers:
    - name: restart
      shell: echo restart >>~/log; ln -f ~/release ~/running-release

    - name: reload
      shell: echo reload >>~/log; ln -f ~/settings ~/running-settings
