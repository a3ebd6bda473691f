#!/bin/sh
# Runs as the first process of new mount, network and process namespaces, and makes them a throw-away machine with
# an sshd on loopback. Root is the controller's user. Everything ends when standard input closes.
set -eu
[ $$ = 1 ] || { echo "machine.sh changes accounts, and runs only in namespaces of its own" >&2; exit 2; }

exec 3<"$1"
mount -t tmpfs -o mode=755 none /mnt
mkdir -p /mnt/bin /mnt/etc /mnt/etc-work /mnt/home/controller/.ssh /mnt/work
cat <&3 >/mnt/bin/understudy
chmod 755 /mnt/bin/understudy
mount -t overlay -o lowerdir=/etc,upperdir=/mnt/etc,workdir=/mnt/etc-work none /etc
for folder in /run /var/log /var/lib/sudo; do mount -t tmpfs -o mode=755 none $folder; done
for folder in /var/tmp /dev/shm; do mount -t tmpfs none $folder; done
mkdir -m 1777 /mnt/tmp
ip link set lo up

# ssh finds ~/.ssh through the password file.
sed -i -E '/^root:/s#:[^:]*(:[^:]*)$#:/mnt/home/controller\1#' /etc/passwd
cd /mnt/home/controller/.ssh
ssh-keygen -q -t ed25519 -N '' -f id_ed25519
for user in alice bob carol; do
  useradd --no-log-init --no-create-home --home-dir /mnt/home/$user --shell /bin/sh $user
  install -D -m 644 id_ed25519.pub /etc/ssh/keys/$user
  install -d -o $user -m 700 /mnt/home/$user
done
# Each password is the user's name and "secret", joined by a dash. Tests search for them, this command line included.
for user in alice bob carol root; do printf '%s:%s-%s\n' $user $user secret; done | chpasswd --crypt-method SHA256
printf '%s\n' 'Defaults use_pty, logfile=/mnt/sudo.log, loglinelen=0, !fqdn, timestamp_timeout=0, secure_path="/usr/sbin:/usr/bin:/sbin:/bin"' \
  'root ALL=(ALL) ALL' 'alice ALL=(ALL) NOPASSWD: ALL' 'bob ALL=(ALL) ALL' >/etc/sudoers
echo "127.0.0.1 localhost $(hostname)" >/mnt/hosts
mount --bind /mnt/hosts /etc/hosts

rm -rf /etc/ssh/ssh_host_* /etc/ssh/ssh_known_hosts /etc/ssh/ssh_config
for kind in ed25519 ecdsa; do ssh-keygen -q -t $kind -N '' -f /etc/ssh/ssh_host_${kind}_key; done
echo "127.0.0.1,[127.0.0.1]:2222 $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >known_hosts
printf '%s\n' 'AuthorizedKeysFile /etc/ssh/keys/%u' 'UsePAM no' 'KbdInteractiveAuthentication no' \
  'SetEnv TMPDIR=/mnt/tmp' >/etc/ssh/sshd_config
mkdir /run/sshd
/usr/sbin/sshd -E /mnt/sshd.log
until ss -Hltn 'sport = 22' | grep -q .; do sleep 0.02; done

echo ready
read -r _ || true
