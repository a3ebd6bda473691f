- name: reload web
  debug: msg=web
  listen: reload
