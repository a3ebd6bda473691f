- hosts: nodes
  vars_files: ["{{ missing }}.yml"]
  gather_subset: ["!all", "!min"]
  tasks: [{debug: {msg: ran}}]
