- name: reload db
  debug: msg=db
  listen: reload
