# This playbook has Python filters, so UNDERSTUDY_PYTHON must have Ansible 2.9's library.
version: 1
config: $UPSTREAM/ansible.cfg
mock: hosts.mock.yml

tests:
  - name: in the whole upgrade, every master comes before any other node
    playbook: $UPSTREAM/playbooks/byo/openshift-cluster/upgrades/v3_11/upgrade.yml
    inventory: cluster.ini
    expect:
      ran:
        - {play: Upgrade master, hosts: masters}
        - {task: Drain Node*, hosts: workers}
      order:
        - {play: Upgrade master}
        - {play: Update master nodes, hosts: masters}
        - {play: Drain and upgrade nodes, hosts: workers}
