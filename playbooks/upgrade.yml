# Upgrades a pretend cluster in the order that a real one needs. README.md beside this file lists its variables.
- import_playbook: reset.yml

- name: Check the etcd certificates
  hosts: etcd
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Read the certificate
      slurp:
        src: "{{ host_folder }}/server.crt"
      register: certificate

    - name: See whether it names the host
      set_fact:
        certificate_lacks_name: "{{ inventory_hostname not in certificate.content | b64decode | oo_parse_certificate_san }}"

- import_playbook: redeploy_certificates.yml
  when: true in groups.etcd | map('extract', hostvars, 'certificate_lacks_name')

- import_playbook: backup.yml

- name: Upgrade etcd
  hosts: etcd
  gather_facts: false
  serial: 1
  tasks:
    - import_tasks: tasks/upgrade.yml
      vars:
        component: etcd

# A play's own keywords cannot see inventory variables, so their defaults stand here.
- name: Upgrade the control plane
  hosts: control_plane
  gather_facts: false
  serial: "{{ control_plane_serial | default(1) }}"
  max_fail_percentage: "{{ control_plane_max_fail_percentage | default(0) }}"
  tasks:
    - import_tasks: tasks/upgrade_node.yml

- name: Upgrade the workers
  hosts: workers
  gather_facts: false
  serial: "{{ workers_serial | default(4) }}"
  max_fail_percentage: "{{ workers_max_fail_percentage | default(0) }}"
  tasks:
    - import_tasks: tasks/upgrade_node.yml

- name: Upgrade the SDN
  hosts: nodes
  gather_facts: false
  tasks:
    - import_tasks: tasks/upgrade.yml
      vars:
        component: sdn
