setup: |
  mkdir -p /srv/debs; cd /srv/debs; : >Packages
  d() { rm -rf /tmp/d; mkdir -p /tmp/d/DEBIAN; printf "Package: $1\nVersion: $2\nArchitecture: all\nMaintainer: x <x@example.org>\n${3:-}Description: x\n" >/tmp/d/DEBIAN/control
    dpkg-deb -b /tmp/d $1_$2.deb >/dev/null; { cat /tmp/d/DEBIAN/control; echo "Filename: ./$1_$2.deb"; echo "Size: $(stat -c%s $1_$2.deb)"; echo "SHA256: $(sha256sum <$1_$2.deb | cut -c-64)"; echo; } >>Packages; }
  d t-lib 1; d t-app 1 'Depends: t-lib\n'; d t-etcd 3.2.1; d t-etcd 3.2.9; d t-etcd 3.4.0; d t-real 1 'Provides: t-virt\n'; d t-other 1 'Provides: t-two\n'; d t-other2 1 'Provides: t-two\n'
  echo 'deb [trusted=yes] file:/srv/debs ./' >/etc/apt/sources.list; apt-get update -qq
reset: apt-mark unhold t-etcd; dpkg -P --force-all t-lib t-app t-etcd t-real t-other t-other2; userdel -r deploy; groupdel g1; rm -rf /srv/h
state: dpkg-query -W -f '${Package}=${Version}:${db:Status-Abbrev}\n' 't-*' | grep -v '=:'
cases:
  - {name: mark-manual, before: apt-get -y install t-app, task: {apt: {name: t-lib}}, state: 'apt-get -y --autoremove remove t-app >/dev/null; echo left: $(dpkg-query -W ''t-*'')'}
  - {name: only-upgrade-unknown, task: {apt: {name: [t-nosuch], only_upgrade: true, state: latest}}}
  - {name: glob-version-new, task: {apt: {name: t-etcd=3.2.*}}}
  - {name: absent-other-version, before: apt-get -y install t-etcd=3.2.1, task: {apt: {name: t-etcd=3.4.0, state: absent}}}
  - {name: virtual-one, before: apt-get -y install t-real, task: {apt: {name: t-virt}}}
  - {name: virtual-absent, before: apt-get -y install t-real, task: {apt: {name: t-virt, state: absent}}}
  - {name: latest-pinned, task: {apt: {name: t-etcd=3.2.1, state: latest}}}
  - {name: user-pw, task: {user: {name: deploy, password: '!', home: /srv/h/x/deploy}}, state: 'getent shadow deploy | cut -d: -f2; stat -c %U:%a /srv/h /srv/h/x /srv/h/x/deploy'}
  - {name: user-emptypw, task: {user: {name: deploy, password: ''}}, state: 'getent shadow deploy | cut -d: -f1-2'}
  - {name: user-home-exists, before: mkdir -p /srv/h/deploy, task: {user: {name: deploy, home: /srv/h/deploy}}, state: 'stat -c %U:%a /srv/h/deploy'}
  - {name: user-primary-in-groups, before: groupadd g1; useradd -m -g g1 deploy, task: {user: {name: deploy, groups: g1, append: true}}, state: 'getent group g1 | cut -d: -f4'}
  - {name: user-check-group, before: useradd -m deploy, task: {user: {name: deploy, groups: g1}, check_mode: true}}
  - {name: glob-version-follows, before: apt-get -y install t-etcd=3.2.1, task: {apt: {name: t-etcd=3.2.*}}}
  - {name: glob-version-current, before: apt-get -y install t-etcd=3.2.9, task: {apt: {name: t-etcd=3.2.*, state: latest}}}
  - {name: no-downgrade, before: apt-get -y install t-etcd, task: {apt: {name: t-etcd=3.2.*}}}
  - {name: downgrade, before: apt-get -y install t-etcd, task: {apt: {name: t-etcd=3.2.*, allow_downgrade: true}}}
  - {name: no-such-version, task: {apt: {name: t-etcd=9}}, show: result.msg}
  - {name: present-stays, before: apt-get -y install t-etcd=3.2.1, task: {apt: {name: [t-etcd, t-app]}}}
  - {name: latest, before: apt-get -y install t-etcd=3.2.1, task: {apt: {name: t-etcd, state: latest}}}
  - {name: latest-held, before: apt-get -y install t-etcd=3.2.1; apt-mark hold t-etcd, task: {apt: {name: t-etcd, state: latest}}}
  - {name: only-upgrade, before: apt-get -y install t-etcd=3.2.1, task: {apt: {name: [t-etcd, t-app], only_upgrade: true, state: latest}}}
  - {name: virtual-new, task: {apt: {name: t-virt}}}
  - {name: virtual-two, before: apt-get -y install t-other, task: {apt: {name: t-two}}}
  - {name: check-leaves-auto, before: apt-get -y install t-app, task: {apt: {name: t-lib}, check_mode: true}, state: apt-mark showauto t-lib}
  - {name: unpacked-absent, before: dpkg --unpack /srv/debs/t-lib_1.deb, task: {apt: {name: t-lib, state: absent}}}
  - {name: unpacked-purged, before: dpkg --unpack /srv/debs/t-lib_1.deb, task: {apt: {name: t-lib, state: absent, purge: true}}}
  - {name: unpacked-facts, before: dpkg --unpack /srv/debs/t-lib_1.deb, task: {package_facts: {manager: apt}}, show: "ansible_facts.packages['t-lib']"}
  - name: lists-locked
    before: (setsid python3 -c 'import fcntl, time; fcntl.lockf(f := open("/var/lib/apt/lists/lock", "w"), fcntl.LOCK_EX); time.sleep(6)' >/dev/null 2>&1 &); sleep 1
    task: {apt: {name: t-lib, update_cache: true, update_cache_retries: 1}}
