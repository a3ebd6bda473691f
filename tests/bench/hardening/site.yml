- hosts: all
  vars:
    os_auditd_enabled: false # the host has no audit subsystem of its own
    ssh_permit_root_login: prohibit-password
  roles: [devsec.hardening.os_hardening, devsec.hardening.ssh_hardening]
