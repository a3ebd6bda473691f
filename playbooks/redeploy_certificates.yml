- name: Redeploy the etcd certificates
  hosts: etcd
  gather_facts: false
  serial: 1
  tasks:
    - name: Install a certificate that names the host
      copy:
        src: certificates/{{ inventory_hostname }}.crt
        dest: "{{ host_folder }}/server.crt"

    - name: Restart etcd
      shell: echo restart {{ inventory_hostname | quote }} >> {{ history_file | quote }}
