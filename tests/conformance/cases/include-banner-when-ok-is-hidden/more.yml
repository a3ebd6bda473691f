- debug:
  loop: []
