- drill:
  register: drilled
- debug: var=drilled.said
