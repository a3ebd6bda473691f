#!/bin/bash
# Prints what the roles leave on a host, without what differs by chance: keys, ids, times and backups' names.
set -eu
cd /
find etc home usr/bin usr/sbin var/spool -xdev -printf '%p %M %u %g %l\n' | sed -E 's/\.[0-9]+\.[0-9-]+@[0-9:]+~/.BACKUP/' | sort
find etc -type f ! -name 'ssh_host_*' ! -name machine-id ! -name '*~' | sort | while read -r file; do
  echo "$file $(sed '/^# Updated by Ansible/d' "$file" | sha256sum)"
done
for key in etc/ssh/ssh_host_*_key; do ssh-keygen -lf "$key" | cut -d' ' -f1,3-; done
sed -n 's/=.*//p' etc/sysctl.d/90-dev-sec.conf | xargs sysctl -e
findmnt -rno TARGET,OPTIONS | sed 's/,lowerdir.*//' | sort
