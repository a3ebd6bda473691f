setup: |
  for u in pw svc; do useradd -m -s /bin/bash $u; echo $u:secret | chpasswd; install -Dm600 -o $u /root/.ssh/authorized_keys /home/$u/.ssh/authorized_keys; done; echo root:secret | chpasswd
  mkdir -p /etc/sudoers.d; printf 'pw ALL=(ALL) ALL\nsvc ALL=(ALL) NOPASSWD: ALL\n' >/etc/sudoers.d/t
show: result.stdout | default('')
cases:
  - {name: sudo-pw, task: {command: id -un, become: true, vars: {ansible_user: pw, ansible_become_pass: secret}}}
  - {name: closed-folder, before: chmod 700 /root, task: {shell: touch own; find . -type f, become: true, become_user: pw}}
  - {name: closed-folder-again, task: {command: ls, become: true, become_user: pw}}
  - {name: closed-folder-async, task: {shell: sleep 1; touch own; ls, async: 20, poll: 1, become: true, become_user: pw}}
  - {name: su, task: {command: id -un, become: true, become_method: su, ignore_unreachable: true, vars: {ansible_user: pw, ansible_become_pass: secret}}}
  - {name: sudo-su, task: {command: id -un, become: true, become_method: su, ignore_unreachable: true, vars: {ansible_user: svc, ansible_become_exe: sudo su -}}}
  - {name: revoke-a, task: {command: id -un, become: true, vars: {ansible_user: svc}}}
  - {name: revoke-b, before: sed -i /^svc/d /etc/sudoers.d/t, task: {command: id -un, become: true, vars: {ansible_user: svc}}, state: 'echo ''svc ALL=(ALL) NOPASSWD: ALL'' >>/etc/sudoers.d/t'}
  - {name: new-group, before: groupadd late; usermod -aG late svc, task: {command: id -Gn, become: true, become_user: svc}, state: groupdel late}
  - {name: new-group-2, before: groupadd late; usermod -aG late svc, task: {command: id -Gn, become: true, become_user: svc}, state: gpasswd -d svc late >/dev/null}
  - {name: new-group-3, task: {command: id -Gn, become: true, become_user: svc}, state: groupdel late}
  - {name: limits-a, task: {shell: ulimit -n, become: true, become_user: svc}}
  - {name: limits-b, before: echo 'svc - nofile 777' >/etc/security/limits.d/t.conf, task: {shell: ulimit -n, become: true, become_user: svc}}
  - {name: environment, before: echo LATE=yes >>/etc/environment, task: {shell: echo "$LATE", become: true, become_user: svc}}
  - {name: password-a, task: {command: id -un, become: true, vars: {ansible_user: pw, ansible_become_pass: secret}}}
  - {name: password-b, before: 'echo pw:other | chpasswd', task: {command: id -un, become: true, vars: {ansible_user: pw, ansible_become_pass: secret}}}
  - {name: unprivileged-a, before: 'echo ''svc ALL=(pw) NOPASSWD: ALL'' >/etc/sudoers.d/t; chmod 750 /etc/sudoers.d', task: {command: id -un, become: true, become_user: pw, vars: {ansible_user: svc}}}
  - {name: unprivileged-b, before: ': >/etc/sudoers.d/t', task: {command: id -un, become: true, become_user: pw, vars: {ansible_user: svc}}}
  - {name: python-a, declined: true, before: 'echo ''svc ALL=(ALL) NOPASSWD: ALL'' >/etc/sudoers.d/t', task: {dpkg_selections: {name: bash, selection: hold}, become: true, vars: {ansible_user: svc}}}
  - {name: python-b, declined: true, before: ': >/etc/sudoers.d/t', task: {dpkg_selections: {name: bash, selection: install}, become: true, vars: {ansible_user: svc}}}
