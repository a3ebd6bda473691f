# The arguments of the modules of ansible.builtin that are not native, from ansible-doc of 2.9, 2.18 and 2.22.
# Each is NAME|ALIAS..., with ! if it is required and =ONE,OTHER if it has choices.
apt_key: data file id keyring keyserver state=absent,present url validate_certs
debconf: name|pkg! question|selection|setting unseen value|answer vtype
dnf5: allow_downgrade allowerasing auto_install_module_deps autoremove best bugfix cacheonly conf_file
  disable_excludes disable_gpg_check disable_plugin disablerepo download_dir download_only enable_plugin enablerepo
  exclude install_repoquery install_weak_deps installroot list lock_timeout name|pkg nobest releasever security
  skip_broken sslverify state=absent,installed,latest,present,removed update_cache|expire-cache update_only
  validate_certs
dpkg_selections: name! selection!
expect: chdir command! creates echo removes responses! timeout
iptables: action chain chain_management comment ctstate destination destination_port destination_ports dst_range flush
  fragment gateway gid_owner goto icmp_type in_interface ip_version jump limit limit_burst log_level log_prefix match
  match_set match_set_flags numeric out_interface policy protocol reject_with rule_num set_counters set_dscp_mark
  set_dscp_mark_class source source_port src_range state=absent,present syn table tcp_flags to_destination to_ports
  to_source uid_owner wait
known_hosts: hash_host key name|host! path state=absent,present
mount_facts: devices fstypes include_aggregate_mounts mount_binary on_timeout sources timeout
pip: break_system_packages chdir editable executable extra_args name requirements
  state=absent,forcereinstall,latest,present umask version virtualenv virtualenv_command virtualenv_python
  virtualenv_site_packages
rpm_key: fingerprint key! state=absent,present validate_certs
subversion: checkout dest executable export force in_place password repo|name|repository! revision|rev|version switch
  update username validate_certs
sysvinit: arguments|args daemonize enabled name|service! pattern runlevels sleep
  state=reloaded,restarted,started,stopped
