cluster_folder: "{{ playbook_dir }}/cluster"
host_folder: "{{ cluster_folder }}/{{ inventory_hostname }}"
history_file: "{{ cluster_folder }}/history"

old_version: "3.10"
new_version: "3.11"

# Each of these is host names with commas between them, such as -e fail_hosts=worker02,worker03.
fail_hosts: ""
fail_backup_hosts: ""
nameless_certificate_hosts: etcd2
