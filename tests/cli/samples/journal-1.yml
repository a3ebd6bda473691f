# journal-1 and journal-2 are runs of this on h1 and h2, in which h2 failed at the gate. Their keys guard nothing.
- hosts: nodes
  gather_facts: false
  tasks:
    - {name: plain, command: "echo plain-{{ inventory_hostname }} {{ 1000 | random }}", register: plain}
    - block: [{name: rescued, command: "false"}]
      rescue: [{debug: {}}]
    - {name: sealed, command: "echo sealed-{{ inventory_hostname }}", register: sealed, no_log: true}
    - {name: gate, command: "test {{ inventory_hostname }} = h1 -o -e open"}
    - {name: after, shell: "echo {{ inventory_hostname }} {{ plain.stdout.split()[0] }} {{ sealed.stdout }} >> log"}
