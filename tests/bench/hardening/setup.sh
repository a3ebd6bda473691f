#!/bin/bash
# Prepares a fresh host for the roles. `projects` feeds it to a shell there.
set -eu
[ "$(cat /etc/hostname)" = testhost ] || { echo "this is only for a host of tests/machine" >&2; exit 1; }
# With rpm on a Debian host, Ansible 2.18 lists its empty database as the packages on some runs.
apt-get -qq -y purge rpm python3-rpm >/dev/null
ssh-keygen -A >/dev/null
useradd -m -s /bin/bash -p '*' alice

# The kernel is the machine's own, so the roles get a copy of its settings to write to.
mkdir /run/.sys
cd /proc/sys
find fs kernel net vm dev -type d 2>/dev/null | (cd /run/.sys && xargs mkdir -p)
find fs kernel net vm dev -type f -perm -400 2>/dev/null | while read -r file; do
  cat "$file" >"/run/.sys/$file" 2>/dev/null || :
done
cd /
mount --bind /run/.sys /proc/sys
[ "$(stat -fc %T /proc/sys/kernel)" = tmpfs ]
