# The modules that configure a system run on a simulated host, with neither Ansible nor a collection installed.
cat >site.yml <<'YAML'
- hosts: web
  tasks:
    - {ansible.posix.sysctl: {name: vm.swappiness, value: 10, sysctl_set: true}}
    - {mount: {path: /srv/data, src: /dev/vdb, fstype: xfs, state: mounted}}
    - {user: {name: deploy, password_lock: true, password_expire_max: 60}}
    - {authorized_key: {user: deploy, key: ssh-ed25519 AAAA laptop}}
    - {community.general.ini_file: {path: /etc/app/app.ini, section: main, option: port, value: 80}}
    - {pam_limits: {domain: deploy, limit_type: soft, limit_item: nofile, value: 4096}}
    - {cron: {name: tidy, job: tidy up, special_time: daily, user: deploy}}
    - {apt_repository: {repo: deb http://example.org/apt stable main, filename: app}}
    - {deb822_repository: {name: other, uris: http://example.org/other}}
    - {yum_repository: {name: app, description: App, baseurl: http://example.org/rpm, reposdir: /opt}}
YAML
cat >a.test.yml <<'YAML'
version: 1
playbook: site.yml
os: debian-13
mock: {default: simulate}
tests:
  - name: configures
    expect:
      idempotent: true
      files:
        /etc/sysctl.conf: {contains: vm.swappiness=10}
        /proc/sys/vm/swappiness: {contains: "10"}
        /etc/fstab: {contains: /dev/vdb /srv/data xfs defaults 0 0}
        /home/deploy/.ssh/authorized_keys: {contains: AAAA laptop, owner: deploy, mode: "0600"}
        /etc/app/app.ini: {contains: port = 80}
        /etc/security/limits.conf: {contains: "4096"}
        /var/spool/cron/crontabs/deploy: {contains: "@daily tidy up"}
        /etc/apt/sources.list.d/app.list: {contains: stable main}
        /etc/apt/sources.list.d/other.sources: {contains: "URIs: http://example.org/other"}
        /opt/app.repo: {contains: name = App}
YAML
UNDERSTUDY_PYTHON=/no/python u test
exits 0
sed -i 's/sysctl_set/sysctl_sett/' site.yml
UNDERSTUDY_PYTHON=/no/python u test
exits 1
says 'Unsupported parameters.*sysctl_sett'
