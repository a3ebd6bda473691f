- name: Back up etcd
  hosts: etcd
  gather_facts: false
  tasks:
    - name: Check for room
      fail:
        msg: there is no room for a backup
      when: inventory_hostname in fail_backup_hosts.split(',')

    - name: Take the backup
      shell: cp etcd.version backup && echo backup {{ inventory_hostname | quote }} >> {{ history_file | quote }}
      args:
        chdir: "{{ host_folder }}"
      register: backup

- name: Stop unless every member has a backup
  hosts: localhost
  gather_facts: false
  vars:
    lacking: "{{ groups.etcd | map('extract', hostvars) | rejectattr('backup', 'defined') | map(attribute='inventory_hostname') }}"
  tasks:
    - name: Check the backups
      fail:
        msg: "{{ lacking | join(', ') }} took no backup, so nothing was upgraded"
      when: lacking | length > 0
