version: 1
playbook: $UPSTREAM/playbooks/common/openshift-cluster/upgrades/upgrade_nodes.yml
config: $UPSTREAM/ansible.cfg
inventory: private.ini
mock: hosts.mock.yml
vars: {openshift_upgrade_nodes_serial: 4}

tests:
  - name: two of four nodes failing abort at 49 percent
    vars: {openshift_upgrade_nodes_max_fail_percentage: 49}
    mock: &two_are_stuck
      rules:
        - {task: Drain Node*, hosts: "n2,n3", result: {failed: true, rc: 1, msg: stuck}}
    expect:
      exit_code: 2
      ran:
        - {task: Drain Node*, hosts: "workers[0:3]"}
      not_ran:
        - {task: Drain Node*, hosts: "workers[4:]"}
        - {task: Start node service}
        - {play: Re-enable excluders}

  - name: at 50 percent the upgrade goes on without those two
    vars: {openshift_upgrade_nodes_max_fail_percentage: 50}
    mock: *two_are_stuck
    expect:
      exit_code: 2
      ran:
        - {task: Start node service, hosts: "workers:!n2:!n3"}
        - {play: Re-enable excluders, hosts: "workers:!n2:!n3"}
      not_ran:
        - {task: Start node service, hosts: "n2,n3"}
        - {play: Re-enable excluders, hosts: "n2,n3"}

  # UPSTREAM_SDN is upstream at commit 24299e69e2155b60b38a4e7b6ebf78c2a9755a61.
  - name: the SDN is upgraded only after the last node
    playbook: $UPSTREAM_SDN/playbooks/common/openshift-cluster/upgrades/upgrade_nodes.yml
    config: $UPSTREAM_SDN/ansible.cfg
    expect:
      ran:
        - {task: Drain Node*, hosts: workers}
      order:
        - {play: Drain and upgrade nodes}
        - {play: Upgrade SDN}
