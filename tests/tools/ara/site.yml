- name: Recorded
  hosts: all
  gather_facts: false
  tags: one
  vars: {ara_playbook_name: demo, ara_playbook_labels: [nightly]}
  tasks:
    - {name: Change, debug: {msg: hello}, changed_when: true, notify: Restart}
    - {name: Fail, fail: {}, ignore_errors: true}
    - {name: Note, ara_record: {key: release, value: "7"}, run_once: true}
    - import_tasks: more.yml
  handlers:
    - {name: Restart, debug: {msg: restarted}}
