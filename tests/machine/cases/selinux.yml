# For `--host guest`. The policy labels /usr/local/bin/* bin_t, /etc/hosts* net_conf_t and /var/www/* httpd_sys_content_t.
setup: |
  set -eu; [ "$(getenforce)" = Enforcing ]
  mkdir -p /tmp/src/tree/sub /tmp/src/parts; cd /tmp/src; echo new >file; echo 1 >tree/a; echo 2 >tree/sub/b; echo p >parts/1; tar czf tree.tgz tree
  systemd-run --quiet busybox httpd -f -p 127.0.0.1:8080 -h /tmp/src
reset: 'rm -rf /usr/local/bin/t* /etc/hosts.t* /etc/hosts.deny* /var/www /opt/t; test ! -e /root/matchpathcon || mv /root/matchpathcon /usr/sbin; old() { echo old >$1; chcon -u staff_u -t var_t $1; }'
state: find /usr/local/bin/t* /etc/hosts.t* /etc/hosts.deny* /var/www /opt/t -printf '%p %Z %u %m\n' | sed 's/\.[0-9]*\.20[^ ]*/.backup/' | sort
show: result.secontext | default('')
cases:
  - {name: copy-new, task: {copy: {content: x, dest: /etc/hosts.deny}}}
  - {name: copy-over, before: old /etc/hosts.deny, task: {copy: {content: x, dest: /etc/hosts.deny, backup: true}}}
  - {name: copy-over-link, before: ln -s /tmp/src/file /etc/hosts.deny, task: {copy: {content: x, dest: /etc/hosts.deny}}}
  - {name: copy-type, task: {copy: {content: x, dest: /etc/hosts.deny, setype: var_t}}}
  - {name: copy-bad-type, task: {file: {path: /tmp/src/file, setype: no_such_t}}}
  - {name: copy-new-folders, task: {copy: {src: /etc/passwd, dest: /var/www/html/}}}
  - {name: copy-no-tool, declined: true, before: mv /usr/sbin/matchpathcon /root, task: {copy: {content: x, dest: /etc/hosts.deny}}}
  - {name: remote-new, task: {copy: {src: /tmp/src/file, dest: /usr/local/bin/tool, remote_src: true}}}
  - {name: remote-over, before: old /usr/local/bin/tool, task: {copy: {src: /tmp/src/file, dest: /usr/local/bin/tool, remote_src: true}}}
  - {name: remote-tree, task: {copy: {src: /tmp/src/tree/, dest: /opt/t, remote_src: true}}}
  - {name: remote-tree-parents, task: {copy: {src: /tmp/src/tree, dest: /opt/t, remote_src: true}}}
  - {name: remote-tree-over, before: mkdir /opt/t; old /opt/t/a; chown daemon /opt/t/a, task: {copy: {src: /tmp/src/tree/, dest: /opt/t, remote_src: true}}}
  - {name: template, task: {template: {src: /etc/passwd, dest: /etc/hosts.deny}}}
  - {name: assemble, task: {assemble: {src: /tmp/src/parts, dest: /etc/hosts.deny}}}
  - {name: lineinfile-new, task: {lineinfile: {path: /var/www/html/index, line: x, create: true}}}
  - {name: lineinfile-no-tool, declined: true, before: mv /usr/sbin/matchpathcon /root, task: {lineinfile: {path: /etc/hosts.deny, line: x, create: true}}}
  - {name: blockinfile, before: old /etc/hosts.deny, task: {blockinfile: {path: /etc/hosts.deny, block: x}}}
  - {name: replace, before: old /etc/hosts.deny, task: {replace: {path: /etc/hosts.deny, regexp: old, seuser: system_u}}}
  - {name: touch, task: {file: {path: /etc/hosts.deny, state: touch}}}
  - {name: folders, task: {file: {path: /var/www/html, state: directory, setype: _default}}}
  - {name: relabel, before: old /etc/hosts.deny, task: {file: {path: /etc/hosts.deny, seuser: _default, setype: _default}}}
  - {name: relabel-check, before: old /etc/hosts.deny, task: {file: {path: /etc/hosts.deny, setype: etc_t}, check_mode: true}}
  - {name: recurse, before: cp -r /tmp/src/tree /opt/t, task: {file: {path: /opt/t, recurse: true, setype: var_t, selevel: 's0:c1'}}}
  - {name: link, task: {file: {path: /usr/local/bin/tool, src: /tmp/src/file, state: link, follow: false, setype: var_t}}}
  - {name: unarchive, before: mkdir /opt/t, task: {unarchive: {src: /tmp/src/tree.tgz, dest: /opt/t, remote_src: true, setype: var_t}}}
  - {name: get_url, task: {get_url: {url: 'http://127.0.0.1:8080/file', dest: /etc/hosts.deny}}}
  - {name: uri, task: {uri: {url: 'http://127.0.0.1:8080/file', dest: /etc/hosts.deny}}}
  - {name: tempfile, before: mkdir /opt/t, task: {tempfile: {path: /opt/t}}, state: 'stat -c %C /opt/t/*'}
  - {name: user, task: {user: {name: ada, home: /opt/t}}}
  - {name: facts, task: {setup: {gather_subset: ['!all', '!min', selinux]}}, show: ansible_facts.selinux | dictsort | string}
