# The systems of `os`: facts, without their prefix `ansible_`, and what a simulated host starts with.
# docs/testing.md says where the values come from.
shared: &shared
  system: Linux
  architecture: x86_64
  machine: x86_64
  userspace_architecture: x86_64
  userspace_bits: "64"
  hostname: "{{ inventory_hostname_short }}"
  nodename: "{{ inventory_hostname }}"
  fqdn: "{{ inventory_hostname }}"
  domain: "{{ inventory_hostname.partition('.')[2] }}"
  machine_id: "{{ inventory_hostname | hash('md5') }}"
  processor_count: 1
  processor_cores: 2
  processor_threads_per_core: 1
  processor_vcpus: 2
  processor_nproc: 2
  memtotal_mb: 4096
  memfree_mb: 3072
  swaptotal_mb: 0
  swapfree_mb: 0
  memory_mb: {real: {total: 4096, used: 1024, free: 3072}, swap: {total: 0, used: 0, free: 0, cached: 0}}
  mounts:
    - {mount: /, device: /dev/vda1, fstype: ext4, options: "rw,relatime", size_total: 42949672960, size_available: 34359738368}
  interfaces: [lo, eth0]
  lo: {device: lo, active: true, type: loopback, ipv4: {address: 127.0.0.1, netmask: 255.0.0.0, prefix: "8"}}
  eth0: {device: eth0, active: true, type: ether, mtu: 1500, ipv4: {address: 192.0.2.10, netmask: 255.255.255.0, prefix: "24"}}
  default_ipv4:
    {address: 192.0.2.10, netmask: 255.255.255.0, network: 192.0.2.0, prefix: "24", gateway: 192.0.2.1, interface: eth0, alias: eth0}
  default_ipv6: {}
  all_ipv4_addresses: [192.0.2.10]
  all_ipv6_addresses: []
  dns: {nameservers: [192.0.2.1]}
  date_time:
    {date: "2026-01-01", time: "00:00:00", year: "2026", month: "01", day: "01", hour: "00", minute: "00", second: "00",
     epoch: "1767225600", iso8601: "2026-01-01T00:00:00Z", iso8601_basic_short: 20260101T000000, tz: UTC, tz_offset: "+0000"}
  env: {HOME: /root, USER: root, LANG: C.UTF-8, PATH: "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
  user_id: root
  user_uid: 0
  user_gid: 0
  user_dir: /root
  virtualization_type: kvm
  virtualization_role: guest
  is_chroot: false
  fips: false
  local: {}
  selinux: {status: disabled}
  apparmor: {status: disabled}

# The clock in the second run of `idempotent`.
later_date_time:
  {date: "2026-01-01", time: "01:01:01", year: "2026", month: "01", day: "01", hour: "01", minute: "01", second: "01",
   epoch: "1767229261", iso8601: "2026-01-01T01:01:01Z", iso8601_basic_short: 20260101T010101, tz: UTC, tz_offset: "+0000"}

systems:
  debian-12:
    facts:
      <<: *shared
      distribution: Debian
      distribution_version: "12.11"
      distribution_major_version: "12"
      distribution_release: bookworm
      os_family: Debian
      pkg_mgr: apt
      service_mgr: systemd
      kernel: 6.1.0
      python_version: 3.11.2
      python: {executable: /usr/bin/python3, version: {major: 3, minor: 11, micro: 2}}
      lsb: {id: Debian, codename: bookworm, release: "12", major_release: "12"}
    state:
      groups: &debian_groups
        {tty: {gid: 5}, sudo: {gid: 27}, www-data: {gid: 33}, shadow: {gid: 42}, staff: {gid: 50}, nogroup: {gid: 65534}}
      users: &debian_users
        {www-data: {uid: 33, group: www-data, home: /var/www, create_home: false, shell: /usr/sbin/nologin}}
      files:
        /etc/os-release: "ID=debian\nVERSION_ID=\"12\"\nVERSION_CODENAME=bookworm\n"
        /etc/login.defs: "HOME_MODE 0755\n"
        /etc/debian_version: "12.11\n"
        /etc/apt/apt.conf.d/:
        /etc/apt/keyrings/:
        /etc/apt/preferences.d/:
        /etc/apt/sources.list.d/:
        /etc/apt/trusted.gpg.d/:
        /etc/ssh/sshd_config.d/:
        /usr/share/keyrings/:
  debian-13:
    facts:
      <<: *shared
      distribution: Debian
      distribution_version: "13.8"
      distribution_major_version: "13"
      distribution_release: trixie
      os_family: Debian
      pkg_mgr: apt
      service_mgr: systemd
      kernel: 6.12.0
      python_version: 3.13.5
      python: {executable: /usr/bin/python3, version: {major: 3, minor: 13, micro: 5}}
      lsb: {id: Debian, codename: trixie, release: "13", major_release: "13"}
    state:
      groups: *debian_groups
      users: *debian_users
      files:
        /etc/os-release: "ID=debian\nVERSION_ID=\"13\"\nVERSION_CODENAME=trixie\n"
        /etc/login.defs: "HOME_MODE 0700\n"
        /etc/debian_version: "13.8\n"
        /etc/apt/apt.conf.d/:
        /etc/apt/keyrings/:
        /etc/apt/preferences.d/:
        /etc/apt/sources.list.d/:
        /etc/apt/trusted.gpg.d/:
        /etc/ssh/sshd_config.d/:
        /usr/share/keyrings/:
  ubuntu-24.04:
    facts:
      <<: *shared
      distribution: Ubuntu
      distribution_version: "24.04"
      distribution_major_version: "24"
      distribution_release: noble
      os_family: Debian
      pkg_mgr: apt
      service_mgr: systemd
      kernel: 6.8.0
      python_version: 3.12.3
      python: {executable: /usr/bin/python3, version: {major: 3, minor: 12, micro: 3}}
      lsb: {id: Ubuntu, codename: noble, release: "24.04", major_release: "24"}
    state:
      groups: *debian_groups
      users: *debian_users
      files:
        /etc/os-release: "ID=ubuntu\nID_LIKE=debian\nVERSION_ID=\"24.04\"\nVERSION_CODENAME=noble\n"
        /etc/login.defs: "HOME_MODE 0750\n"
        /etc/debian_version: "trixie/sid\n"
        /etc/apt/apt.conf.d/:
        /etc/apt/keyrings/:
        /etc/apt/preferences.d/:
        /etc/apt/sources.list.d/:
        /etc/apt/trusted.gpg.d/:
        /etc/ssh/sshd_config.d/:
        /usr/share/keyrings/:
  rocky-9:
    facts:
      <<: *shared
      distribution: Rocky
      distribution_version: "9.6"
      distribution_major_version: "9"
      distribution_release: Blue Onyx
      os_family: RedHat
      pkg_mgr: dnf
      service_mgr: systemd
      kernel: 5.14.0
      python_version: 3.9.21
      python: {executable: /usr/bin/python3, version: {major: 3, minor: 9, micro: 21}}
      selinux: {status: enabled, mode: enforcing, config_mode: enforcing, type: targeted}
    state:
      groups: {tty: {gid: 5}, wheel: {gid: 10}, nobody: {gid: 65534}}
      files:
        /etc/os-release: "ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\nVERSION_ID=\"9.6\"\n"
        /etc/login.defs: "HOME_MODE 0700\n"
        /etc/redhat-release: "Rocky Linux release 9.6 (Blue Onyx)\n"
        /etc/pki/rpm-gpg/:
        /etc/ssh/sshd_config.d/:
        /etc/sysconfig/:
        /etc/yum.repos.d/:
  alpine-3:
    facts:
      <<: *shared
      distribution: Alpine
      distribution_version: "3.22.0"
      distribution_major_version: "3"
      distribution_release: NA
      os_family: Alpine
      pkg_mgr: apk
      service_mgr: openrc
      kernel: 6.12.0
      python_version: 3.12.11
      python: {executable: /usr/bin/python3, version: {major: 3, minor: 12, micro: 11}}
    state:
      groups: {tty: {gid: 5}, wheel: {gid: 10}, nobody: {gid: 65534}}
      files:
        /etc/os-release: "ID=alpine\nVERSION_ID=3.22.0\n"
        /etc/login.defs: "HOME_MODE 0755\n"
        /etc/alpine-release: "3.22.0\n"
        /etc/apk/:
        /etc/conf.d/:
