# Puts the pretend cluster back at the old version, so that the demo can be run again.
- name: Clear the pretend cluster
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove the last run
      file:
        path: "{{ cluster_folder }}/{{ item }}"
        state: absent
      loop: "{{ groups.all + ['history'] }}"

- name: Install the old version
  hosts: all
  gather_facts: false
  tasks:
    - name: Make the host
      file:
        path: "{{ host_folder }}"
        state: directory

    - name: Install its components
      copy:
        dest: "{{ host_folder }}/{{ item }}.version"
        content: "{{ old_version }}\n"
      loop: "{{ ['etcd'] if 'etcd' in group_names else ['node', 'sdn'] }}"

    - name: Install its certificate
      copy:
        src: "certificates/{{ 'nameless' if inventory_hostname in nameless_certificate_hosts.split(',') else inventory_hostname }}.crt"
        dest: "{{ host_folder }}/server.crt"
      when: "'etcd' in group_names"
