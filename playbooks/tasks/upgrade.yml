- name: Install the new {{ component }}
  copy:
    dest: "{{ host_folder }}/{{ component }}.version"
    content: "{{ new_version }}\n"

- name: Restart the {{ component }} service
  shell: echo {{ component }} {{ inventory_hostname | quote }} >> {{ history_file | quote }}
