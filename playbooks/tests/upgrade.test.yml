version: 1
playbook: ../upgrade.yml
inventory: ../inventory.ini
mock:
  default: ok
  rules:
    - module: slurp
      result:
        content: "{{ lookup('file', 'certificates/' ~ inventory_hostname ~ '.crt') | b64encode }}"

tests:
  - name: etcd goes first, then every master, then every worker, and the SDN last
    expect:
      order:
        - {task: Take the backup}
        - {play: Upgrade etcd}
        - {task: Install the new node, hosts: control_plane}
        - {play: Upgrade the workers}
        - {play: Upgrade the SDN}
      ran:
        - {task: Install the new sdn, hosts: nodes, args: {content: "3.11\n"}}

  - name: good certificates are left alone
    expect:
      not_ran:
        - {play: Redeploy the etcd certificates}
      vars:
        etcd: {certificate_lacks_name: false}

  - name: one certificate without its name has all redeployed
    mock:
      rules:
        - module: slurp
          hosts: etcd2
          result: {content: "{{ lookup('file', 'certificates/nameless.crt') | b64encode }}"}
    expect:
      ran:
        - {task: Restart etcd, hosts: etcd}

  - name: nothing is upgraded without every backup
    vars: {fail_backup_hosts: etcd3}
    expect:
      exit_code: 2
      not_ran:
        - {play: Upgrade *}

  - name: two failures of four exceed 49 percent
    vars: {workers_max_fail_percentage: 49}
    mock: &two_are_stuck
      rules:
        - {task: Drain*, hosts: "worker02,worker03", result: {failed: true, rc: 1, msg: stuck}}
    expect:
      exit_code: 2
      not_ran:
        - {task: Install the new node, hosts: workers}
        - {play: Upgrade the SDN}

  - name: two failures of four do not exceed 50 percent
    vars: {workers_max_fail_percentage: 50}
    mock: *two_are_stuck
    expect:
      exit_code: 2
      ran:
        - {play: Upgrade the SDN, hosts: "nodes:!worker02:!worker03"}
      not_ran:
        - {task: Install the new *, hosts: "worker02,worker03"}
