version: 1
playbook: $UPSTREAM/playbooks/openshift-etcd/private/upgrade_main.yml
config: $UPSTREAM/ansible.cfg
inventory: private.ini
mock: hosts.mock.yml

tests:
  - name: certificates that name their hosts are left alone
    expect:
      not_ran:
        - {play: Create etcd server certificates*, module: command}
        - {play: Restart *, module: command}
      ran:
        - {task: Generate etcd backup, hosts: etcd, args: {cmd: "*pre-upgrade*"}}
        - {task: Generate etcd backup, hosts: etcd, args: {cmd: "*post-3.0*"}}

  - name: certificates are redeployed when one lacks its hostname
    mock:
      facts:
        e3:
          openshift: {common: {hostname: e3.renamed, ip: 192.0.2.3, config_base: /etc/origin}}
    expect:
      ran:
        - {play: Create etcd server certificates*, module: command, hosts: etcd}
        - {play: Restart etcd, hosts: etcd}
        - {play: Restart masters, hosts: masters}

  - name: openshift_etcd_backup=false skips both backups
    vars: {openshift_etcd_backup: "false"}
    expect:
      not_ran:
        - {play: Backup etcd}
      ran:
        - {play: Upgrade etcd static pods, hosts: masters}

  - name: masters skip the old upgrade method
    expect:
      ran:
        - {play: Upgrade to 3.2, module: package, hosts: e3}
      not_ran:
        - {play: Upgrade to 3.2, hosts: masters}
