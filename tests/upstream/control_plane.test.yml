version: 1
config: $UPSTREAM/ansible.cfg
mock: hosts.mock.yml

tests:
  - name: the control plane's nodes go one at a time, whatever the other nodes' serial
    playbook: &masters $UPSTREAM/playbooks/openshift-master/private/upgrade.yml
    inventory: private.ini
    vars: {openshift_upgrade_nodes_serial: 2}
    expect:
      order:
        - {play: &nodes Drain and upgrade master nodes, hosts: m1}
        - {play: *nodes, hosts: m2}

  - name: the control plane's nodes obey their own serial and threshold
    playbook: *masters
    inventory: private.ini
    vars:
      openshift_upgrade_control_plane_nodes_serial: 2
      openshift_upgrade_control_plane_nodes_max_fail_percentage: 49
      openshift_upgrade_nodes_max_fail_percentage: 100
    mock: &m2_fails
      rules:
        - {task: Set node schedulability, hosts: m2, result: {failed: true}}
    expect:
      exit_code: 2
      ran:
        - {play: *nodes, task: Set node schedulability, hosts: masters}
      not_ran:
        - {play: *nodes, task: "tuned : *"}

  - name: the control plane's nodes go on at their own 50 percent
    playbook: *masters
    inventory: private.ini
    vars:
      openshift_upgrade_control_plane_nodes_serial: 2
      openshift_upgrade_control_plane_nodes_max_fail_percentage: 50
    mock: *m2_fails
    expect:
      exit_code: 2
      ran:
        - {play: *nodes, task: "tuned : *", hosts: m1}
