setup: |
  mkdir -p /srv/debs /etc/modules-load.d /etc/modprobe.d; : >/srv/debs/Packages; useradd -m other; touch /srv/key.gpg
  mv /etc/cron.d /etc/cron.d.old
  # No module may be loaded into the shared kernel, so a script stands in for modprobe, and a file for /proc/modules.
  mkdir -p /lib/modules/$(uname -r) /run/proc; echo kernel/fs/built-in.ko >/lib/modules/$(uname -r)/modules.builtin
  rm -f /usr/sbin/modprobe; cat >/usr/sbin/modprobe <<'END'
  #!/bin/sh
  echo "$@" | tr ' ' '\n' | sort >>/run/modprobe.log
  case " $* " in *" broken "*) echo no >&2; exit 1 ;; *" -n "* | *" alias "*) ;; *" -r "*) : >/run/modules ;; *) echo "$1 1" | tr - _ >>/run/modules ;; esac
  END
  cat >/usr/sbin/fake-proc <<'END'
  #!/bin/sh
  mount --rbind /proc /run/proc; mount --make-rprivate /proc; mount -t tmpfs none /proc; ln -s /run/proc/* /proc; ln -sf /run/modules /proc/modules
  END
  chmod +x /usr/sbin/modprobe /usr/sbin/fake-proc
reset: >-
  test -L /proc/modules && umount /proc && umount -Rl /run/proc; crontab -r; crontab -r -u other; hostnamectl set-hostname testhost;
  rm -rf /etc/cron.d /etc/apt/sources.list.d/* /etc/apt/keyrings/* /etc/modules-load.d/* /etc/modprobe.d/* /tmp/crontab*;
  mkdir /etc/cron.d; : >/etc/apt/sources.list; : >/run/modules; : >/run/modprobe.log
state: >-
  crontab -l | tr '\n' '|'; crontab -l -u other | tr '\n' '|'; cat /etc/hostname /tmp/crontab* /run/modprobe.log; hostname;
  for f in /etc/cron.d/* /etc/apt/sources.list /etc/apt/sources.list.d/* /etc/apt/keyrings/* /etc/modules-load.d/* /etc/modprobe.d/*;
  do stat -c %n:%a $f && tr '\n ' '|_' <$f; done
# All of the result but its sentences and its random names.
show: >-
  result | dict2items | rejectattr('key', 'in', ['msg', 'warnings', 'invocation', 'exception', 'backup_file']) | items2dict
  | to_json(sort_keys=true) | replace(' ', '_')
cases:
  - {name: cron-new, task: {cron: {name: a, job: "run it\n", minute: 5, dow: 1-5}, diff: true}}
  - {name: cron-check, task: {cron: {name: a, job: run}, diff: true, check_mode: true}}
  - {name: cron-same, before: "printf '#Ansible: a\\n@daily run\\n\\n' | crontab -", task: {cron: {name: a, job: run, special_time: daily}, diff: true}}
  - {name: cron-change, before: "printf 'A=1\\n#Ansible: a\\n@daily run\\n@hourly z\\n' | crontab -u other -", task: {cron: {name: a, job: run, user: other, disabled: true, backup: true}, diff: true}}
  - {name: cron-adopt, before: "echo '* * * * * run' | crontab -", task: {cron: {name: a, job: run, user: root}}}
  - {name: cron-as-user, task: {cron: {name: a, job: run, user: other}, become: true, become_user: other}}
  - {name: cron-absent, before: "printf '#Ansible: a\\n@daily run\\n' | crontab -", task: {cron: {name: a, state: absent}, diff: true}}
  - {name: cron-refused, task: {cron: {name: a, job: run, minute: 99x}}}
  - {name: cron-no-such-user, task: {cron: {name: a, job: run, user: nobody-at-all}}}
  - {name: cron-variable, before: "printf 'A=1\\nC=3\\n' | crontab -", task: {cron: {name: B, value: b c, env: true, insertafter: A}}}
  - {name: cron-no-anchor, task: {cron: {name: B, value: b, env: true, insertbefore: A}}}
  - {name: cron-file, task: {cron: {name: a, job: run, user: other, cron_file: mine, special_time: reboot}, diff: true}}
  - {name: cron-file-emptied, before: "printf '#Ansible: a\\n@daily root run\\n' >/etc/cron.d/mine", task: {cron: {name: a, cron_file: mine, state: absent}, diff: true}}
  - {name: cron-file-unended, before: "printf '@daily root z' >/etc/cron.d/mine", task: {cron: {name: a, cron_file: mine, state: absent}}}
  - {name: hostname-new, task: {hostname: {name: web1.example.org}}}
  - {name: hostname-same, task: {hostname: {name: testhost, use: systemd}}}
  - {name: hostname-check, task: {hostname: {name: web1}, check_mode: true}}
  - {name: hostname-too-long, task: {hostname: {name: "{{ 'a' * 65 }}"}}}
  - {name: hostname-without-systemd, before: mv /run/systemd/system /run/systemd/gone, state: 'mv /run/systemd/gone /run/systemd/system; cat /etc/hostname; hostname', task: {hostname: {name: web2}}}
  - {name: list-new, task: {apt_repository: {repo: "deb  [trusted=yes] file:/srv/debs ./ # why", mode: "0600"}, diff: true}}
  - {name: list-named, before: "printf '#x\\n\\n##y\\ndeb  http://b c d#e\\n' >/etc/apt/sources.list", task: {apt_repository: {repo: "deb http://u:p@a.org/x s main", update_cache: false}}}
  - {name: list-enabled, before: "echo '#deb http://a s main # c' >/etc/apt/sources.list.d/a.list", task: {apt_repository: {repo: "deb http://a s main", filename: b, update_cache: false}}}
  - {name: list-same, before: "echo 'deb  http://a s main' >/etc/apt/sources.list", task: {apt_repository: {repo: "deb http://a s main"}}}
  - {name: list-check, task: {apt_repository: {repo: "deb-src http://a s main", filename: b}, check_mode: true, diff: true}}
  - {name: list-absent, before: "echo 'deb http://a s main' >/etc/apt/sources.list.d/a.list", task: {apt_repository: {repo: "deb http://a s main", state: absent}, diff: true}}
  - {name: list-unreadable, task: {apt_repository: {repo: "deb file:/srv/nothing s main", update_cache_retries: 1}}}
  - {name: list-invalid, task: {apt_repository: {repo: nonsense}}}
  - {name: list-ppa, declined: true, task: {apt_repository: {repo: "ppa:a/b", state: absent}}}
  - {name: deb822-new, task: {deb822_repository: {name: my repo, uris: [http://a, http://b], suites: s, components: [], by_hash: true, date_max_future: 5, inrelease_path: p, signed_by: /srv/key.gpg}}}
  - {name: deb822-key, task: {deb822_repository: {name: k, uris: http://a, types: [deb, deb-src], enabled: false, mode: "0600", signed_by: "-----BEGIN\n\n  abc\n-----END\n"}}}
  - {name: deb822-same, before: "printf 'X-Repolib-Name: A_b.c\\nTypes: deb\\n' >/etc/apt/sources.list.d/a-bc.sources", task: {deb822_repository: {name: A_b.c}}}
  - {name: deb822-check, task: {deb822_repository: {name: k, uris: http://a, signed_by: /no/key}, check_mode: true}}
  - {name: deb822-absent, before: touch /etc/apt/sources.list.d/k.sources /etc/apt/keyrings/k.asc, task: {deb822_repository: {name: k, state: absent}}}
  - {name: modprobe-load, before: fake-proc, task: {modprobe: {name: a-b, params: x=1 y=2, persistent: present}}}
  - {name: modprobe-kept, before: "fake-proc; echo 'a 1' >/run/modules; echo 'a # c' >/etc/modules-load.d/z; echo 'options a x=1' >/etc/modprobe.d/z", task: {modprobe: {name: a, params: x=1, persistent: present}}}
  - {name: modprobe-built-in, before: fake-proc, task: {modprobe: {name: built-in, persistent: absent}}}
  - {name: modprobe-check, before: fake-proc, task: {modprobe: {name: a, persistent: present}, check_mode: true}}
  - {name: modprobe-alias, before: fake-proc, task: {modprobe: {name: alias}}}
  - {name: modprobe-unload, before: "fake-proc; echo 'a 1' >/run/modules", task: {modprobe: {name: a, state: absent}}}
  - {name: modprobe-fails, before: fake-proc, task: {modprobe: {name: broken}}}
  - {name: newer-or-unknown-option, declined: true, task: {sysctl: {name: a, value: 1, colour: red}}, show: result.msg}
  - {name: declined-to-the-collection, declined: true, task: {ini_file: {path: /etc/cron.d/f, section: s, option: k, value: 1, section_has_values: [{option: a, value: b}]}}}
