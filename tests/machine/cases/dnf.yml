setup: |
  set -eu; [ "$(cat /etc/hostname)" = testhost ]
  rm -f /etc/os-release /etc/debian_version
  printf 'NAME="Rocky Linux"\nID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="9.4"\n' >/etc/os-release; echo 'Rocky Linux release 9.4 (Blue Onyx)' >/etc/redhat-release
  mkdir -p /etc/rpm /etc/yum.repos.d /etc/dnf/vars /srv/repo; echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros.db; echo 9 >/etc/dnf/vars/releasever; rpm --initdb
  # RHEL 8 and 9 ship these settings.
  printf '[main]\ngpgcheck=1\ninstallonly_limit=3\nclean_requirements_on_remove=True\nbest=True\nskip_if_unavailable=False\n' >/etc/dnf/dnf.conf
  printf '[lab]\nname=lab\nbaseurl=file:///srv/repo\ngpgcheck=0\n' >/etc/yum.repos.d/lab.repo
  rm -f /etc/dnf/libdnf5-plugins/local.conf # Debian turns this dnf5 plugin on
  command -v rpmbuild >/dev/null && command -v createrepo_c >/dev/null || exit 0
  pkg() { printf 'Name: %s\nVersion: %s\nRelease: 1\nSummary: x\nLicense: MIT\nBuildArch: noarch\n%b\n%%description\nx\n%%files\n%b\n' "$1" "$2" "${3:-}" "${4:-}" >/tmp/p.spec
    rpmbuild --quiet -bb --define '_rpmdir /srv/repo' /tmp/p.spec; }
  pkg etcd 3.2; pkg etcd 3.3; pkg etcd 3.4; pkg etcd-tools 3.2; pkg etcd-tools 3.4
  pkg libdep 1; pkg app 1 'Requires: libdep'; pkg vim-enhanced 9 'Provides: vim'; pkg engine 20 'Epoch: 3'; pkg engine 24 'Epoch: 3'
  pkg oldname 1; pkg newname 2 'Obsoletes: oldname < 2\nProvides: oldname = 2'; pkg broken 1 'Requires: nowhere'; pkg plain 1
  pkg server 1 'Requires: client = 1'; pkg client 1; pkg client 2
  pkg a-package-whose-name-is-long-enough-to-wrap-the-row-of-a-table 1.0.0.20240101git0123456789; pkg rival 1 'Conflicts: plain'
  pkg kern 1 'Provides: installonlypkg(kernel)'; pkg kern 2 'Provides: installonlypkg(kernel)'; pkg rich 1 'Recommends: plain'
  pkg vim-enhanced 10 'Provides: vim'; pkg badscript 1 '' '%pre -p <lua>\nerror("no")'
  createrepo_c -q /srv/repo; cp /etc/dnf/dnf.conf /srv/dnf.conf
reset: cp /srv/dnf.conf /etc/dnf; rpm -qa | xargs -r rpm -e --nodeps; rm -f /etc/yum.repos.d/x.repo /var/lib/dnf/history*; i() { for p; do rpm -i --nodeps /srv/repo/noarch/$p-1.noarch.rpm; done; }
state: rpm -qa --qf '%{name}-%{version}\n' | sort
show: (result.results | default([]) | sort | join(', ') ~ ' ' ~ result.msg | default('')) if result is not failed else result.failures | default([]) | join(', ')
cases:
  - {name: install, task: {dnf: {name: plain}}}
  - {name: older-version-present, before: i etcd-3.4, task: {dnf: {name: etcd-3.2, state: present}}}
  - {name: remove-takes-deps, before: dnf -qy install app, task: {dnf: {name: app, state: absent}}}
  - {name: glob-present-upgrades, before: i etcd-3.2 etcd-tools-3.2, task: {dnf: {name: etcd*, state: present}}}
  - {name: provide-absent, before: i vim-enhanced-9, task: {dnf: {name: vim, state: absent}}}
  - {name: check-missing, task: {dnf: {name: nosuch}, check_mode: true}}
  - {name: check-results, before: i etcd-3.2, task: {dnf: {name: etcd, state: latest}, check_mode: true}}
  - {name: missing, task: {dnf: {name: [plain, nosuch]}}}
  - {name: skip-broken, task: {dnf: {name: [plain, nosuch, broken], skip_broken: true}}}
  - {name: cache-bad-repo, before: 'printf ''[x]\nname=x\nbaseurl=file:///nowhere\n'' >/etc/yum.repos.d/x.repo', task: {dnf: {update_cache: true}}}
  - {name: latest-half-done, before: i server-1 client-1, task: {dnf: {name: [plain, client], state: latest}}}
  - {name: latest-all, before: i etcd-3.2 oldname-1, task: {dnf: {name: '*', state: latest}}}
  - {name: update-only-present, task: {dnf: {name: plain, state: present, update_only: true}}}
  - {name: enablerepo-unknown, declined: true, task: {dnf: {name: plain, enablerepo: epel}}}
  - {name: use-arg, task: {dnf: {name: plain, use: dnf4}}}
  - {name: yum-declined, declined: true, before: i etcd-3.4, task: {yum: {name: etcd-3.2, allow_downgrade: true}}}
  - {name: facts, before: i engine-20, task: {package_facts: {manager: rpm}}, show: ansible_facts.packages.engine | string}
  - {name: yum-file, declined: true, task: {yum: {name: /srv/repo/noarch/plain-1-1.noarch.rpm, disable_gpg_check: true}}}
  - {name: dnf-range, declined: true, task: {dnf: {name: etcd >= 3.3}}}
  - {name: present-stays, before: i etcd-3.2, task: {yum: {name: etcd}}}
  - {name: present-newer-version, before: i etcd-3.2, task: {package: {name: etcd-3.3}}}
  - {name: present-epoch, before: i engine-24, task: {dnf: {name: 'engine-3:20-1.noarch'}}}
  - {name: present-provide, before: i vim-enhanced-9, task: {dnf: {name: vim}}}
  - {name: present-obsoleted, before: i newname-2, task: {dnf: {name: oldname}}}
  - {name: present-mixed, before: i etcd-3.2 engine-24, task: {dnf: {name: 'etcd,engine-20, app'}}}
  - {name: present-version-glob, before: i etcd-3.4, task: {dnf: {name: etcd-3.2*}}}
  - {name: present-glob-partly, before: i etcd-3.2, task: {dnf: {name: etcd*}}}
  - {name: present-glob-nothing, declined: true, task: {dnf: {name: nosuch*}}}
  - {name: present-bad-repo, before: 'i plain-1; printf ''[x]\nname=x\nbaseurl=file:///nowhere\n'' >/etc/yum.repos.d/x.repo', task: {dnf: {name: plain}}}
  - {name: install-provide, task: {dnf: {name: vim}}}
  - {name: install-broken, task: {dnf: {name: [plain, broken]}}}
  - {name: install-conflict, before: i plain-1, task: {dnf: {name: rival}}}
  - {name: install-erasing, before: i plain-1, task: {dnf: {name: rival, allowerasing: true}}}
  - {name: install-no-weak, task: {dnf: {name: rich, install_weak_deps: false}}}
  - {name: install-excluded, task: {dnf: {name: plain, exclude: pl*}}}
  - {name: install-no-repos, task: {dnf: {name: plain, disablerepo: '*'}}, declined: true}
  - {name: install-one-repo, task: {dnf: {name: plain, disablerepo: '*', enablerepo: lab, update_cache: true}}}
  - {name: install-unsigned, before: 'printf ''[x]\nname=x\nbaseurl=file:///srv/repo\n'' >/etc/yum.repos.d/x.repo; sed -i s/gpgcheck=1/gpgcheck=0/ /etc/dnf/dnf.conf', task: {dnf: {name: plain, disablerepo: lab}}}
  - {name: install-bad-script, show: "''", task: {dnf: {name: badscript}}}
  - {name: installed-excluded, before: i etcd-3.2; echo 'exclude=etcd*' >>/etc/dnf/dnf.conf, task: {dnf: {name: etcd}}}
  - {name: latest-but-excluded, before: i etcd-3.2 etcd-tools-3.2, task: {dnf: {name: etcd*, state: latest, exclude: etcd-tools}}}
  - {name: no-repos-latest, before: i etcd-3.2, task: {dnf: {name: etcd, state: latest, disablerepo: '*', update_cache: true}}}
  - {name: no-repos-absent, before: i etcd-3.2, task: {dnf: {name: etcd, state: absent, disablerepo: '*'}}}
  - {name: no-repos-check, before: i etcd-3.2, task: {dnf: {name: '*', state: latest, disablerepo: '*'}, check_mode: true}}
  - {name: latest-mixed, before: i etcd-3.2 oldname-1 kern-1; echo best=0 >>/etc/dnf/dnf.conf, task: {dnf: {name: [etcd, app, oldname, kern], state: latest}}}
  - {name: latest-provide, before: i vim-enhanced-9, task: {dnf: {name: vim, state: latest}}}
  - {name: latest-version, before: i etcd-3.2, task: {dnf: {name: etcd-3.2*, state: latest}}}
  - {name: latest-older, before: i etcd-3.4, task: {dnf: {name: etcd-3.2, state: latest}}}
  - {name: latest-current, before: i etcd-3.4, task: {dnf: {name: etcd, state: latest}}}
  - {name: latest-nobest, before: i server-1 client-1, task: {dnf: {name: [plain, client], state: latest, nobest: true}}}
  - {name: latest-all-but, before: i etcd-3.2 engine-20, task: {dnf: {name: '*', state: latest, exclude: eng*}}}
  - {name: update-only-upgrades, before: i etcd-3.2, task: {dnf: {name: [etcd, plain], update_only: true}}}
  - {name: absent-already, task: {dnf: {name: [plain, nosuch], state: absent}}}
  - {name: absent-dependents, before: i app-1 libdep-1, task: {dnf: {name: libdep, state: absent}}}
  - {name: absent-glob, before: i etcd-3.2 etcd-tools-3.2, task: {dnf: {name: etcd*, state: removed}}}
  - {name: absent-other-version, before: i etcd-3.2, task: {dnf: {name: etcd-3.4, state: absent}}}
  - {name: check-install, task: {dnf: {name: [app, rich, a-package*]}, check_mode: true}}
  - {name: check-broken, task: {dnf: {name: broken}, check_mode: true}}
  - {name: check-skip, task: {dnf: {name: [broken, nosuch], skip_broken: true}, check_mode: true}}
  - {name: check-all, before: i engine-20 oldname-1 kern-1 server-1 client-1, task: {dnf: {name: '*', state: latest, nobest: true}, check_mode: true}}
  - {name: check-remove, before: i app-1 libdep-1, task: {dnf: {name: libdep, state: absent}, check_mode: true}}
  - {name: cache, task: {dnf: {update_cache: true}}}
  - {name: no-names, task: {dnf: {name: []}}}
  - {name: unprivileged, task: {dnf: {name: plain}, become: true, become_user: nobody}}
  - {name: use-both, task: {dnf: {name: plain, use: dnf, use_backend: dnf}}}
  - {name: absent-name-before-provide, before: i newname-2 plain-1, task: {dnf: {name: [oldname, plain], state: absent}}, show: "''"}
