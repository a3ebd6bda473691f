# Cases for modules.py. Each has a folder, `d`, that the script `given` fills before `task` runs.
# Results, the folder's files and the output of the script `probe` are compared, but for the keys under
# `ignore` and the values of those under `loose`.

ping: {task: {ping: {data: hello}}}
ping-unknown-argument: {task: {ping: {colour: red}}}

command-words: {task: {command: echo "a  b" $HOME '~'}}
command-input: {task: {command: {argv: [cat], stdin: text, strip_empty_ends: false}}}
command-creates: {task: {command: {cmd: touch made, chdir: "{{ d }}", creates: "ma*"}}}
command-missing: {task: {command: no-such-program x}}
command-bad-folder: {task: {command: {cmd: ls, chdir: /no/such}}}
shell-fails: {task: {shell: echo out; echo err >&2; exit 3}}
shell-environment: {task: {shell: {cmd: echo $0 $A, executable: /bin/bash}, environment: {A: b c}}}
raw: {task: {raw: echo hi; exit 2}}
script: {given: printf '#!/bin/sh\necho "$2"; pwd' > s, task: {script: "{{ d }}/s a 'b c' chdir=/etc"}}
script-creates: {given: echo true > s, task: {script: {cmd: "{{ d }}/s", creates: /etc}}}

file-directory: {task: {file: {path: "{{ d }}/a/b", state: directory, mode: "0750", owner: daemon}}}
file-recurse: {given: mkdir -p a/b; touch a/b/f; ln -s b a/l, task: {file: {path: "{{ d }}/a", recurse: true, mode: "go=,u+X"}}}
file-absent: {given: mkdir -p a/b; touch a/f, task: {file: {path: "{{ d }}/a", state: absent}}}
file-touch: {task: {file: {path: "{{ d }}/f", state: touch, mode: 0600}}}
file-times: {given: touch f, probe: find f ! -newermt 2002-01-01 -printf %T@, task: {file: {path: "{{ d }}/f", modification_time: "200102030405.06"}}}
file-missing: {task: {file: {path: "{{ d }}/f"}}}
file-in-the-way: {given: touch f, task: {file: {path: "{{ d }}/f", state: directory}}}
file-link: {given: touch f, task: {file: {path: "{{ d }}/l", src: f, state: link, group: daemon}}}
file-relink: {given: touch f g; ln -s g l, task: {file: {path: "{{ d }}/l", src: f, state: link}}}
file-dangling: {task: {file: {path: "{{ d }}/l", src: nowhere, state: link, force: true}}}
file-link-refused: {given: touch f l, task: {file: {path: "{{ d }}/l", src: f, state: link}}}
file-hard: {given: touch f, task: {file: {path: "{{ d }}/h", src: "{{ d }}/f", state: hard}}}
file-bad-owner: {given: touch f, task: {file: {path: "{{ d }}/f", owner: nobody-at-all}}}
file-bad-mode: {given: touch f, task: {file: {path: "{{ d }}/f", mode: u+q}}}
file-bad-state: {task: {file: {path: "{{ d }}/f", state: gone}}}
file-relative: {task: {file: {path: file-relative/a, state: directory}}}

stat-file: {given: echo text > f, task: {stat: {path: "{{ d }}/f", checksum_algorithm: sha256}}}
stat-folder: {task: {stat: {path: "{{ d }}"}}}
stat-link: {given: ln -s /etc l, task: {stat: {path: "{{ d }}/l"}}}
stat-missing: {task: {stat: {path: "{{ d }}/f"}}}
slurp: {given: printf '\377x' > f, task: {slurp: {src: "{{ d }}/f"}}}
slurp-folder: {task: {slurp: {src: "{{ d }}"}}}
tempfile: {task: {tempfile: {path: "{{ d }}", prefix: random_, state: directory}}}

copy-content: {task: {copy: {content: "a\n", dest: "{{ d }}/f", mode: "0640"}}}
copy-data: {task: {copy: {content: {a: [1, é]}, dest: "{{ d }}/f"}}}
copy-over: {given: echo new > s; echo old > f; chmod 604 f; chown daemon f, task: {copy: {src: "{{ d }}/s", dest: "{{ d }}/f", backup: true}}}
copy-into-new: {given: echo x > s, task: {copy: {src: "{{ d }}/s", dest: "{{ d }}/a/b/", directory_mode: "0700", mode: preserve}}}
copy-large: {given: seq 40000 > s, task: {copy: {src: "{{ d }}/s", dest: "{{ d }}/f"}}}
copy-not-forced: {given: echo new > s; echo old > f, task: {copy: {src: "{{ d }}/s", dest: "{{ d }}/f", force: false}}}
copy-over-link: {given: echo old > t; ln -s t f, task: {copy: {content: new, dest: "{{ d }}/f"}}}
copy-through-link: {given: echo old > t; ln -s t f, ignore: [diff], task: {copy: {content: new, dest: "{{ d }}/f", follow: true}}}
copy-invalid: {task: {copy: {content: x, dest: "{{ d }}/f", validate: grep -q y %s}}}
copy-no-folder: {task: {copy: {content: x, dest: "{{ d }}/a/f"}}}
copy-tree: {given: mkdir -p s/a s/empty; echo 1 > s/f; echo 2 > s/a/g; ln -s f s/l, task: {copy: {src: "{{ d }}/s", dest: "{{ d }}/t", local_follow: false}}}
copy-on-host: {given: echo x > s; chmod 700 s; echo y > f, task: {copy: {src: "{{ d }}/s", dest: "{{ d }}/f", remote_src: true}}}
copy-tree-on-host: {given: mkdir -p s/a t; echo 1 > s/a/f, task: {copy: {src: "{{ d }}/s/", dest: "{{ d }}/t", remote_src: true, owner: daemon}}}
template: {given: "printf '{%% if true %%}\\n{{ 1 + 1 }}\\n{%% endif %%}\\n' > t.j2", loose: [after_header], task: {template: {src: "{{ d }}/t.j2", dest: "{{ d }}/f"}}}
template-delimiters: {given: "printf '<< 2 >> {{ x }}\\n' > t.j2; mkdir o", loose: [after_header], task: {template: {src: "{{ d }}/t.j2", dest: "{{ d }}/o", variable_start_string: "<<", variable_end_string: ">>", newline_sequence: '\r\n'}}}
copy-tree-over-on-host: {given: mkdir s t; echo 1 > s/f; echo 22 > t/f; chown daemon t/f, task: {copy: {src: "{{ d }}/s/", dest: "{{ d }}/t", remote_src: true}}}
fetch: {given: echo x > f, task: {fetch: {src: "{{ d }}/f", dest: "{{ d }}/got"}}}
fetch-flat: {given: echo x > f, task: {fetch: {src: "{{ d }}/f", dest: "{{ d }}/got/", flat: true}}}
fetch-missing: {task: {fetch: {src: "{{ d }}/f", dest: "{{ d }}/got", fail_on_missing: false}}}
assemble: {given: mkdir s; printf b > s/2; echo a > s/1; echo c > s/3, task: {assemble: {src: "{{ d }}/s", dest: "{{ d }}/f", delimiter: "--", regexp: "[123]"}}}
unarchive-tar: {given: "mkdir -p s/a t; echo 1 > s/a/f; tar czf a.tgz -C s a", ignore: [cmd], task: {unarchive: {src: "{{ d }}/a.tgz", dest: "{{ d }}/t", list_files: true, owner: daemon}}}
unarchive-zip: {given: "mkdir -p a t; echo 1 > a/f; python3 -m zipfile -c a.zip a", ignore: [diff], task: {unarchive: {src: "{{ d }}/a.zip", dest: "{{ d }}/t", remote_src: true, list_files: true}}}
unarchive-zip-locked: {given: mkdir t; echo 1 > f; zip -qP word a.zip f, ignore: [diff, extract_results], task: {unarchive: {src: "{{ d }}/a.zip", dest: "{{ d }}/t", remote_src: true}}}
unarchive-zip-bad-option: {given: mkdir t; echo 1 > f; zip -q a.zip f, ignore: [diff, extract_results], task: {unarchive: {src: "{{ d }}/a.zip", dest: "{{ d }}/t", remote_src: true, extra_opts: [--strip-components=1]}}}
unarchive-tar-like-zip: {given: mkdir t; echo 1 > PKG-INFO; tar cf a.tgz PKG-INFO, ignore: [cmd], task: {unarchive: {src: "{{ d }}/a.tgz", dest: "{{ d }}/t", remote_src: true}}}
unarchive-creates: {given: touch a.tgz, task: {unarchive: {src: "{{ d }}/a.tgz", dest: "{{ d }}", creates: /etc}}}

lineinfile-replace: {given: printf 'a=1\nb=1\na=2' > f, task: {lineinfile: {path: "{{ d }}/f", regexp: ^a=, line: a=3, backup: true}}}
lineinfile-after: {given: printf 'a\nb\na\n' > f, task: {lineinfile: {path: "{{ d }}/f", insertafter: ^a, line: c, firstmatch: true}}}
lineinfile-before: {given: printf 'a\nb\n' > f, task: {lineinfile: {path: "{{ d }}/f", insertbefore: ^b, line: c}}}
lineinfile-backrefs: {given: echo 'x 12' > f, task: {lineinfile: {path: "{{ d }}/f", regexp: '^x (\d+)$', line: 'y \g<1>0', backrefs: true}}}
lineinfile-create: {task: {lineinfile: {path: "{{ d }}/a/f", line: x, create: true, mode: "0600"}}}
lineinfile-absent: {given: printf 'a.\nb\na.\n' > f, task: {lineinfile: {path: "{{ d }}/f", search_string: ., state: absent}}}
lineinfile-link: {given: echo a > f; ln -s f l, ignore: [diff], task: {lineinfile: {path: "{{ d }}/l", line: b, owner: daemon, mode: "0600", backup: true}}}
lineinfile-missing: {task: {lineinfile: {path: "{{ d }}/f", line: x}}}
blockinfile-insert: {given: printf 'a\nb' > f, task: {blockinfile: {path: "{{ d }}/f", block: "x\ny", insertafter: ^a, append_newline: true, prepend_newline: true}}}
blockinfile-remove: {given: printf 'a\n<BEGIN\nx\n<END\nb\n' > f, task: {blockinfile: {path: "{{ d }}/f", marker: "<{mark}", state: absent}}}
blockinfile-create: {task: {blockinfile: {path: "{{ d }}/f", block: x, create: true}}}
replace: {given: "printf 'a1\\n[s]\\na2\\na3\\n[t]\\na4\\n' > f", task: {replace: {path: "{{ d }}/f", regexp: '^a(\d)$', replace: 'b\1', after: '\[s\]', before: '\[t\]', mode: "0600"}}}
replace-no-section: {given: echo a > f, task: {replace: {path: "{{ d }}/f", regexp: a, after: z}}}

find-names: {given: mkdir -p a/b; touch a/x.log a/.y.log a/b/z.txt, task: {find: {paths: ["{{ d }}", /no/such], patterns: "*.log", recurse: true, get_checksum: true}}}
find-content: {given: echo needle > f; echo a needle > g, task: {find: {paths: "{{ d }}", contains: nee, size: -1k, age: -1w}}}
find-content-endings: {given: printf 'a\rneedle\r\n' > f, task: {find: {paths: "{{ d }}", contains: needle$}}}
find-depth: {given: mkdir -p a/b/c, task: {find: {paths: "{{ d }}", file_type: directory, recurse: true, depth: 2}}}
getent: {task: {getent: {database: passwd, key: daemon}}}
getent-missing: {task: {getent: {database: group, key: nobody-at-all, fail_key: false}}}
wait_for-port: {task: {wait_for: {port: 8080}}}
wait_for-text: {given: echo pid 12 > f, task: {wait_for: {path: "{{ d }}/f", search_regex: 'pid (?P<id>\d+)'}}}
wait_for-timeout: {task: {wait_for: {port: 8080, state: stopped, timeout: 1}}}
wait_for-drained: {task: {wait_for: {port: 8081, state: drained}}}

uri-get: {task: {uri: {url: "http://127.0.0.1:8080/moved", return_content: true}}}
uri-json: {task: {uri: {url: "http://127.0.0.1:8080/", method: PUT, body: {a: 1}, body_format: json, headers: {X-Own: 'say "hi"'}}}}
uri-form: {task: {uri: {url: "http://127.0.0.1:8080/", method: POST, body: {a: [b c, d&e]}, body_format: form-urlencoded, user: me, password: hunter2, force_basic_auth: true}}}
uri-missing: {task: {uri: {url: "http://127.0.0.1:8080/missing"}}}
uri-refused: {task: {uri: {url: "http://127.0.0.1:8081/"}}}
uri-unfollowed: {task: {uri: {url: "http://127.0.0.1:8080/moved", follow_redirects: none, status_code: 302}}}
uri-empty-header: {task: {uri: {url: "{{ web }}/", headers: {x-empty-ONE: "", User-agent: own, X-Number: 5}}}}
uri-dots: {task: {uri: {url: "{{ web }}/a/../b/./c?x=[1]#part"}}}
uri-json-null: {task: {uri: {url: "{{ web }}/", method: DELETE, body_format: json}}}
uri-form-marks: {task: {uri: {url: "{{ web }}/", method: POST, body: {a: "~*é +"}, body_format: form-urlencoded}}}
uri-empty-post: {task: {uri: {url: "{{ web }}/", method: POST, force: true}}}
uri-head: {task: {uri: {url: "{{ web }}/moved", method: HEAD, return_content: true}}}
uri-charset: {task: {uri: {url: "{{ web }}/with?Content-Type=application/a%2Bjson;+Charset=%22cp1252%22", return_content: true}}}
uri-unknown-encoding: {task: {uri: {url: "{{ web }}/with?Content-Encoding=odd&X-A=1&X-A=2", dest: "{{ d }}/f"}}}
uri-gzip: {task: {uri: {url: "{{ web }}/packed", return_content: true}}}
uri-file-name: {task: {uri: {url: "{{ web }}/a%20b/", dest: "{{ d }}"}}}
uri-challenge: {task: {uri: {url: "{{ web }}/private", user: me, password: hunter2}}}
uri-url-credentials: {task: {uri: {url: "http://me:p%40ss@127.0.0.1:8080/private"}}}
uri-netrc: {given: echo machine 127.0.0.1 login me password pass > n; chmod 600 n, task: {uri: {url: "{{ web }}/"}, environment: {NETRC: "{{ d }}/n"}}}
uri-redirect-cookie: {task: {uri: {url: "{{ web }}/status/302?Location=../a+b&Set-Cookie=k%3Dv;Path%3D/", headers: {X-A: a, X-B: b}, unredirected_headers: [x-b]}}}
uri-redirect-post: {task: {uri: {url: "{{ web }}/status/303?Location=/a", method: POST, body: x, follow_redirects: all}}}
uri-redirect-keeps-body: {task: {uri: {url: "{{ web }}/status/307?Location=/a", method: PUT, body: x, follow_redirects: all}}}
uri-redirect-unsafe: {task: {uri: {url: "{{ web }}/status/302?Location=next", method: POST}}}
uri-redirect-to-missing: {task: {uri: {url: "{{ web }}/status/301?Location=/missing", status_code: 404}}}
uri-redirect-loop: {loose: [msg], task: {uri: {url: "{{ web }}/loop"}}}
uri-proxy-upper: {task: {uri: {url: "http://127.0.0.1:8081/a"}, environment: {HTTP_PROXY: "127.0.0.1:8080"}}}
uri-proxy-all: {task: {uri: {url: "{{ web }}/a"}, environment: {all_proxy: "http://127.0.0.1:8081"}}}
uri-proxy-network: {task: {uri: {url: "http://127.0.0.1:8081/a"}, environment: {http_proxy: "http://u:p@127.0.0.1:8080", no_proxy: 127.0.0.0/8}}}
uri-proxy-port: {task: {uri: {url: "{{ web }}/a"}, environment: {http_proxy: "http://127.0.0.1:8081", NO_PROXY: "x, 127.0.0.1:8080"}}}
uri-reset: {task: {uri: {url: "http://localhost:8443/", status_code: -1}}, ignore: [body]}
uri-https: {task: {uri: {url: "https://localhost:8444/a"}}}
uri-https-untrusted: {loose: [msg], task: {uri: {url: "https://localhost:8443/a"}, environment: {CURL_CA_BUNDLE: /run/tls/own.crt}}}
uri-https-unchecked: {task: {uri: {url: "https://127.0.0.1:8443/a", validate_certs: false}}}
uri-https-other-name: {loose: [msg], task: {uri: {url: "https://127.0.0.1:8444/a"}}}
uri-https-authority: {task: {uri: {url: "https://localhost:8443/a", ca_path: /run/tls/own.crt}}}
uri-https-only-authority: {loose: [msg], task: {uri: {url: "https://localhost:8444/a", ca_path: /run/tls/own.crt}}}
uri-https-client: {given: "ln -s /run/tls/own.crt a:b", task: {uri: {url: "https://localhost:8445/a", client_cert: "{{ d }}/a:b", client_key: /run/tls/own.key}}}
uri-proxy-off: {task: {uri: {url: "{{ web }}/a", use_proxy: false}, environment: {http_proxy: "http://127.0.0.1:8081"}}}
get_url-attachment: {task: {get_url: {url: "{{ web }}/with?Content-Disposition=attachment;+filename=%22../n%22", dest: "{{ d }}"}}}
get_url-not-200: {task: {get_url: {url: "{{ web }}/status/202", dest: "{{ d }}/f"}}}
get_url-unmodified: {given: touch f, task: {get_url: {url: "{{ web }}/file.txt", dest: "{{ d }}/f", mode: "0600"}}}
get_url-packed: {task: {get_url: {url: "{{ web }}/packed", dest: "{{ d }}/f", decompress: false}}}
get_url: {task: {get_url: {url: "http://127.0.0.1:8080/file.txt", dest: "{{ d }}/f", mode: "0600"}}}
get_url-folder: {task: {get_url: {url: "http://127.0.0.1:8080/file.txt", dest: "{{ d }}"}}}
get_url-bad-checksum: {task: {get_url: {url: "http://127.0.0.1:8080/file.txt", dest: "{{ d }}/f", checksum: "md5:00"}}}
get_url-https: {task: {get_url: {url: "https://localhost:8443/file.txt", dest: "{{ d }}/f", force: true}, environment: {SSL_CERT_FILE: /run/tls/own.crt}}, loose: [src]}
get_url-no-folder: {loose: [src], task: {get_url: {url: "{{ web }}/file.txt", dest: "{{ d }}/none/"}}}
get_url-missing: {task: {get_url: {url: "http://127.0.0.1:8080/missing", dest: "{{ d }}/f"}}}

group-new: {probe: grep ^trial /etc/group || true, task: {group: {name: trial, gid: 4001}}}
group-renumbered: {given: groupadd -g 4002 moved, task: {group: {name: moved, gid: 4003}}}
group-absent: {given: groupadd -g 4004 doomed, task: {group: {name: doomed, state: absent}}}
user-new:
  probe: grep ^ada /etc/passwd /etc/shadow || true; id ada 2>&1 || true
  task: {user: {name: ada, uid: 4010, groups: [daemon, mail], comment: Ada L, home: "{{ d }}/ada", shell: /bin/sh, password: $1$salt$abcdefghijklmnopqrstuv}}
user-changed: {given: useradd -m -u 4011 -G mail bob, probe: id bob, task: {user: {name: bob, groups: news, append: true, shell: /bin/false}}}
user-absent: {given: useradd -u 4012 cy, task: {user: {name: cy, state: absent}}}
user-bad-group: {task: {user: {name: dee, group: nobody-at-all}}}

systemd:
  given: |
    cat > systemctl <<'END'
    #!/bin/sh
    cd "${0%/*}"
    case $1 in
    show) printf 'LoadState=loaded\nExecStart={ a\nb }\nActiveState='; test -e start && echo active || echo inactive;;
    is-enabled) test -e enable && echo enabled || { echo disabled; exit 1; };;
    *) echo "$*" >> "$1";;
    esac
    END
    chmod +x systemctl
  task: {systemd: {name: web, state: restarted, enabled: true, daemon_reload: true}, environment: {PATH: "{{ d }}:/usr/bin"}}
service:
  given: |
    rm -f /etc/init.d/* /etc/rc?.d/*
    cat > /etc/init.d/trial <<END
    #!/bin/sh
    ### BEGIN INIT INFO
    # Provides: trial
    # Default-Start: 2 3 4 5
    # Default-Stop: 0 1 6
    ### END INIT INFO
    case \$1 in start) touch $PWD/up;; status) test -e $PWD/up || exit 3;; esac
    END
    chmod +x /etc/init.d/trial
  probe: ls /etc/rc2.d
  task: {service: {name: trial, state: started, enabled: true, use: service}}
async_status-missing: {loose: [results_file], task: {async_status: {jid: none}}}
service_facts: {task: {service_facts: }}

apt-install:
  given: |
    for name in trial doomed; do
      mkdir -p $name/DEBIAN
      printf "Package: $name\nVersion: 1.0\nArchitecture: all\nMaintainer: none\nDescription: none\n" > $name/DEBIAN/control
      dpkg-deb -b $name $name.deb
    done
    dpkg -i doomed.deb
    { cat trial/DEBIAN/control; echo Filename: ./trial.deb; stat -c 'Size: %s' trial.deb; sha256sum trial.deb | sed 's/ .*//; s/^/SHA256: /'; } > /var/Packages
    cp trial.deb /var
    rm -rf /etc/apt/sources.list.d
    echo 'deb [trusted=yes] file:/var ./' > /etc/apt/sources.list
    apt-get update 2>&1
  loose: [cache_update_time, stdout, stdout_lines, stderr, stderr_lines]
  probe: dpkg-query -W trial 2>&1 || true
  task: {apt: {name: [trial, dpkg]}}
apt-remove: {loose: [stdout, stdout_lines], probe: dpkg-query -W doomed 2>&1 || true, task: {package: {name: doomed, state: absent}}}
apt-unknown: {ignore: [cache_updated, cache_update_time], task: {apt: {name: no-such-package}}}
apt-foreign:
  given: |
    dpkg --add-architecture armel
    for package in foreign:armel portable:all; do
      name=${package%:*}; mkdir -p $name/DEBIAN
      printf "Package: $name\nVersion: 1.0\nArchitecture: ${package#*:}\nMaintainer: none\nDescription: none\n" > $name/DEBIAN/control
      dpkg-deb -b $name $name.deb
    done
    dpkg -i foreign.deb portable.deb
  probe: dpkg-query -W foreign
  task: {apt: {name: "foreign:riscv64", state: absent}}
apt-portable: {given: dpkg --print-architecture > own, loose: [cache_update_time], task: {apt: {name: "portable:{{ lookup('file', d + '/own') }}"}}}
# Ansible takes a category from the archive, which may override the package's own.
package_facts: {loose: [category], task: {package_facts: }}

setup:
  given: mkdir f; printf '[s]\nKey = v\n' > f/a.fact; printf '#!/bin/sh\necho [1]' > f/b.fact; chmod +x f/b.fact
  # Ours runs with no Python.
  ignore: [ansible_python, ansible_python_version]
  loose: [ansible_date_time, ansible_env, ansible_loadavg, ansible_memfree_mb, ansible_memory_mb, ansible_uptime_seconds,
    block_available, block_used, inode_available, inode_used, size_available, ansible_interfaces,
    ansible_virtualization_tech_guest]
  task: {setup: {fact_path: "{{ d }}/f"}}
setup-subset: {task: {setup: {gather_subset: ["!all", "!min", user], filter: "*_id"}}}

user-ages: {given: useradd aged; chage -m 1 aged, probe: "getent shadow aged | cut -d: -f4-", task: {user: {name: aged, create_home: false, password_expire_min: 1, password_expire_max: 60, password_expire_warn: 9}}}
user-new-expires: {probe: "getent shadow brief | cut -d: -f2,4-", task: {user: {name: brief, uid: 4301, create_home: false, expires: 1900000000, password: "*", password_lock: true, password_expire_max: 30}}}
user-expires-never: {given: useradd -e 2031-01-01 lasting, probe: "getent shadow lasting | cut -d: -f8", task: {user: {name: lasting, create_home: false, expires: -1}}}
user-lock: {given: useradd -p abc locked, probe: "getent shadow locked | cut -d: -f2,8", task: {user: {name: locked, create_home: false, password_lock: true, expires: 86400.5}}}
user-unlock: {given: "useradd -p '!abc' freed", probe: "getent shadow freed | cut -d: -f2", task: {user: {name: freed, create_home: false, password_lock: false}}}

yum_repository-new: {task: {yum_repository: {name: one, description: One, reposdir: "{{ d }}", baseurl: [http://a/$basearch, http://b], gpgcheck: false, excludepkgs: [x, y*], password: hush, priority: 5, mode: "0600"}}}
yum_repository-among: {given: "printf '# c\\n[one]\\nname=Old\\n\\n[two]\\nName: T\\nbaseurl=a\\n  b\\nempty=\\n' > f.repo", task: {yum_repository: {name: one, file: f, description: One, reposdir: "{{ d }}", metalink: m, enabled: true}}}
yum_repository-same: {given: "printf '[one]\\nname=One\\nbaseurl=u\\n' > one.repo", task: {yum_repository: {name: one, description: One, reposdir: "{{ d }}", baseurl: u, group: daemon}}}
yum_repository-absent: {given: "printf '[one]\\nname=One\\n' > one.repo", task: {yum_repository: {name: one, reposdir: "{{ d }}", state: absent}}}
yum_repository-no-source: {task: {yum_repository: {name: one, description: One, reposdir: "{{ d }}"}}}

# `origin` has two commits on main, a tag on the first, and a branch beside. Clones lie outside `d`, since their logs differ.
git-clone:
  given: &origin |
    export GIT_AUTHOR_DATE='1000000000 +0000' GIT_COMMITTER_DATE='1000000000 +0000' n=/var/tmp/${PWD##*/}
    git init -q -b main $n.origin; cd $n.origin; git config user.name n; git config user.email n@example.org
    echo 1 > f; git add f; git commit -qm one; git tag -am one v1; git branch side
    case $n in *-old*) git clone -q file://$n.origin $n ;; esac
    case $n in *-edited) echo own > $n/f ;; esac
    case $n in *-submodule) git config --file .gitmodules submodule.s.path s; git config --file .gitmodules submodule.s.url $n.origin
      git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),s; git add .gitmodules ;; esac
    echo 2 > f; git add f; git commit -qm two
  probe: &clone cd /var/tmp/${PWD##*/} 2>/dev/null || exit 0; git status -sb; git show-ref --head; git rev-list HEAD; cat .git/config; ls -R
  task: {git: {repo: /var/tmp/git-clone.origin, dest: /var/tmp/git-clone/}}
git-branch: {given: *origin, probe: *clone, task: {git: {repo: /var/tmp/git-branch.origin, dest: /var/tmp/git-branch, version: side}}}
git-tag: {given: *origin, probe: *clone, task: {git: {repo: /var/tmp/git-tag.origin, dest: /var/tmp/git-tag, version: v1}}}
git-shallow: {given: *origin, probe: *clone, task: {git: {repo: /var/tmp/git-shallow.origin, dest: /var/tmp/git-shallow, version: main, depth: 1, update: false}}}
git-submodule: {given: *origin, probe: *clone, task: {git: {repo: /var/tmp/git-submodule.origin, dest: /var/tmp/git-submodule, update: false}, environment: {GIT_ALLOW_PROTOCOL: file}}}
git-old: {given: *origin, probe: *clone, task: {git: {repo: /var/tmp/git-old.origin, dest: /var/tmp/git-old}, check_mode: false}}
git-old-checked: {given: *origin, probe: *clone, task: {git: {repo: /var/tmp/git-old-checked.origin, dest: /var/tmp/git-old-checked, version: main, force: true}, diff: false}}
git-old-commit: {given: *origin, probe: *clone, task: {git: {repo: /var/tmp/git-old-commit.origin, dest: /var/tmp/git-old-commit, version: origin/main}, check_mode: false}}
git-old-edited: {given: *origin, probe: *clone, loose: [msg], task: {git: {repo: /var/tmp/git-old-edited.origin, dest: /var/tmp/git-old-edited}}}
git-ssh:
  given: |
    git init -q -b main /var/tmp/remote; GIT_AUTHOR_DATE='1000000000 +0000' GIT_COMMITTER_DATE='1000000000 +0000' git -C /var/tmp/remote -c user.name=n -c user.email=n commit -qm one --allow-empty
    printf '#!/bin/sh\necho "$@" > /mnt/git-ssh/called; for last; do :; done; exec sh -c "$last"\n' > ssh; chmod +x ssh
  task: {git: {repo: "u@far:/var/tmp/remote", dest: /var/tmp/git-ssh, accept_hostkey: true, key_file: /k}, environment: {PATH: "{{ d }}:/usr/bin"}}

# A module that is named in full needs its collection. The settings under `net` belong to the cases' own network.
sysctl-file: {given: "printf '# c\\n a = 1 \\nnet.x=2\\na=3\\nodd\\n' > f; chmod 640 f", task: {ansible.posix.sysctl: {name: net.x, value: yes, sysctl_file: "{{ d }}/f", reload: false}}}
sysctl-reload: {probe: sysctl net.ipv4.ip_default_ttl, task: {ansible.posix.sysctl: {key: net.ipv4.ip_default_ttl, val: 65, sysctl_file: "{{ d }}/f"}}}
sysctl-set: {given: echo 'net.ipv4.ip_local_port_range=20000 60000' > t; ln -s t f, probe: sysctl net.ipv4.ip_local_port_range, task: {ansible.posix.sysctl: {name: net.ipv4.ip_local_port_range, value: 20000 60000, sysctl_file: "{{ d }}/f", sysctl_set: true, reload: false}}}
sysctl-absent: {given: "printf 'net.x=1\\n;k\\n' > f", task: {ansible.posix.sysctl: {name: net.x, state: absent, sysctl_file: "{{ d }}/f"}}}
sysctl-unknown: {loose: [msg], task: {ansible.posix.sysctl: {name: net.no.such, value: 1, sysctl_file: "{{ d }}/f"}}}
sysctl-unknown-ignored: {task: {ansible.posix.sysctl: {name: net.no.such, value: 1, sysctl_file: "{{ d }}/f", sysctl_set: true, ignoreerrors: true}}}
sysctl-refused: {loose: [msg], task: {ansible.posix.sysctl: {name: net.ipv4.tcp_syn_retries, value: many, sysctl_file: "{{ d }}/f", sysctl_set: true}}}
sysctl-no-value: {task: {ansible.posix.sysctl: {name: net.x, sysctl_file: "{{ d }}/f"}}}

mount-present: {given: "printf '# c\\na /b c d' > t", task: {ansible.posix.mount: {path: /a b&c, src: x, fstype: ext4, passno: 2, boot: false, fstab: "{{ d }}/t", state: present, backup: true}}}
mount-short-line: {given: "printf 'x\\t/m ext4 defaults\\n' > t", task: {ansible.posix.mount: {name: /m, src: x, fstype: ext4, fstab: "{{ d }}/t", state: present}}}
mount-swap: {given: "printf 'a none swap sw 0 0\\nb none swap sw 0 0\\n' > t", task: {ansible.posix.mount: {path: none, src: b, fstab: "{{ d }}/t", state: absent_from_fstab}}}
mount-mounted: {probe: findmnt -no OPTIONS a/m || true, task: {ansible.posix.mount: {path: "{{ d }}/a/m", src: tmpfs, fstype: tmpfs, opts: size=1m, fstab: "{{ d }}/e/t", state: mounted}, check_mode: false}}
mount-new-options: {given: mkdir m; mount -t tmpfs tmpfs m; echo "tmpfs $PWD/m tmpfs defaults 0 0" > t, probe: findmnt -no OPTIONS m, task: {ansible.posix.mount: {path: "{{ d }}/m", src: tmpfs, fstype: tmpfs, opts: noexec, fstab: "{{ d }}/t", state: mounted}}}
mount-bind: {given: mkdir s; touch s/f t, probe: grep -c mount-bind/m /proc/self/mountinfo || true, task: {ansible.posix.mount: {path: "{{ d }}/m", src: "{{ d }}/s", fstype: none, opts: bind, fstab: "{{ d }}/t", state: mounted}}}
mount-fails: {given: echo '# c' > t, loose: [msg], task: {ansible.posix.mount: {path: "{{ d }}/a/m", src: x, fstype: nosuch, fstab: "{{ d }}/t", state: mounted}}}
mount-absent: {given: mkdir m; mount -t tmpfs tmpfs m; echo "tmpfs $PWD/m tmpfs defaults 0 0" > t, task: {ansible.posix.mount: {path: "{{ d }}/m", fstab: "{{ d }}/t", state: absent}}}
mount-unmounted: {given: mkdir m; mount -t tmpfs tmpfs m; touch t m/f, task: {ansible.posix.mount: {path: "{{ d }}/m", fstab: "{{ d }}/t", state: unmounted}}}
mount-remounted: {given: mkdir m; mount -t tmpfs tmpfs m; touch t, probe: findmnt -no OPTIONS m, task: {ansible.posix.mount: {path: "{{ d }}/m", opts: ro, fstab: "{{ d }}/t", state: remounted}}}
mount-ephemeral: {probe: findmnt -no OPTIONS m || true, task: {ansible.posix.mount: {path: "{{ d }}/m", src: mine, fstype: tmpfs, opts: nodev, state: ephemeral}}}
mount-ephemeral-taken: {given: mkdir m; mount -t tmpfs other m, loose: [msg], task: {ansible.posix.mount: {path: "{{ d }}/m", src: mine, fstype: tmpfs, state: ephemeral}}}

authorized_key-home: {given: mkdir h; useradd -u 4302 -d $PWD/h keyed, task: {ansible.posix.authorized_key: {user: keyed, key: "# c\nssh-rsa AAAA a  b\n\nssh-ed25519 BBBB\n"}}}
authorized_key-options: {given: "printf '# c\\nno-pty ssh-rsa AAAA x\\nodd\\nssh-dss  CCCC\\n' > f", task: {ansible.posix.authorized_key: {user: daemon, path: "{{ d }}/f", manage_dir: false, key: ssh-rsa AAAA, key_options: 'from="a,b",command="x y"', comment: new}}}
authorized_key-reordered: {given: "echo 'b=1,a ssh-rsa AAAA x' > f", task: {ansible.posix.authorized_key: {user: daemon, path: "{{ d }}/f", key: "a,b=1 ssh-rsa AAAA x"}}}
authorized_key-exclusive: {given: "printf '# c\\nssh-rsa AAAA\\nssh-rsa BBBB\\n' > f", task: {ansible.posix.authorized_key: {user: daemon, path: "{{ d }}/f", key: ssh-rsa BBBB, exclusive: true}}}
authorized_key-absent: {given: "printf 'ssh-rsa AAAA a\\nssh-rsa BBBB\\n' > f", task: {ansible.posix.authorized_key: {user: root, path: "{{ d }}/f", key: ssh-rsa AAAA b, state: absent}}}
authorized_key-invalid: {loose: [msg], task: {ansible.posix.authorized_key: {user: root, path: "{{ d }}/f", key: nonsense}}}
authorized_key-no-user: {loose: [msg], task: {ansible.posix.authorized_key: {user: nobody-at-all, path: "{{ d }}/f", key: ssh-rsa AAAA}}}

ini_file-new: {task: {community.general.ini_file: {path: "{{ d }}/a/f", section: s, option: k, value: 1, mode: "0600"}}}
ini_file-change: {given: "printf '[ s ]\\r\\n;k=0\\r\\nk=2\\r\\n\\r\\n[t]\\r\\nk=3' > f", task: {community.general.ini_file: {dest: "{{ d }}/f", section: s, option: k, value: 1, backup: true}}}
ini_file-values: {given: "printf '[s]\\nk=b\\nk=x\\n# end\\n\\n' > f", task: {community.general.ini_file: {path: "{{ d }}/f", section: s, option: k, values: [a, b, c], no_extra_spaces: true}}}
ini_file-beside: {given: "printf '[s]\\n#k=a\\nk=x\\n' > f", task: {community.general.ini_file: {path: "{{ d }}/f", section: s, option: k, value: a, exclusive: false, modify_inactive_option: false}}}
ini_file-spaces: {given: "printf 'k=1\\n[s]\\n' > f", task: {community.general.ini_file: {path: "{{ d }}/f", option: k, value: 1, ignore_spaces: true, owner: daemon}}}
ini_file-no-value: {given: "printf '[s]\\nk=1\\n' > t; chmod 600 t; ln -s t f", task: {community.general.ini_file: {path: "{{ d }}/f", section: s, option: k, allow_no_value: true}}}
ini_file-follow: {given: "printf '[s]\\nk=1\\n;k=2\\n' > t; ln -s t f", task: {community.general.ini_file: {path: "{{ d }}/f", section: s, option: k, state: absent, follow: true, mode: "0640"}}}
ini_file-section-absent: {given: "printf '[s]\\nk=1\\n\\n[t]\\n' > f", task: {community.general.ini_file: {path: "{{ d }}/f", section: s, state: absent}}}
ini_file-not-created: {loose: [msg], task: {community.general.ini_file: {path: "{{ d }}/f", option: k, value: 1, create: false}}}

pam_limits-new: {task: {community.general.pam_limits: {dest: "{{ d }}/f", domain: "*", limit_type: hard, limit_item: core, value: 0, comment: why}}}
pam_limits-max: {given: "printf '# c\\na soft nofile 10\\nb - nice -5\\n' > f", task: {community.general.pam_limits: {dest: "{{ d }}/f", domain: a, limit_type: soft, limit_item: nofile, value: unlimited, use_max: true}}}
pam_limits-min: {given: "echo 'a soft nofile 10 # low' > f", task: {community.general.pam_limits: {dest: "{{ d }}/f", domain: a, limit_type: soft, limit_item: nofile, value: 20, use_min: true}}}
pam_limits-invalid: {loose: [msg], task: {community.general.pam_limits: {dest: "{{ d }}/f", domain: a, limit_type: soft, limit_item: nice, value: 30}}}
pamd-absent: {given: "printf '# c\\n@include x\\n\\nsession  optional  pam_motd.so a=b\\n-auth [success=1 default=ignore]\\tp.so  x # y\\nauth required e.so  # [1]\\nsession optional pam_motd.so\\n' > s", task: {community.general.pamd: {path: "{{ d }}", name: s, type: session, control: optional, module_path: pam_motd.so, state: absent, backup: true}}}

openssh_keypair-kept: {given: ssh-keygen -q -N '' -t ed25519 -C c -f /run/kept; cp /run/kept* /var/tmp, probe: cmp /run/kept /var/tmp/kept; stat -c %a%U /var/tmp/kept*, loose: [fingerprint, public_key], task: {community.crypto.openssh_keypair: {path: /var/tmp/kept, type: ed25519, owner: daemon}}}
openssh_keypair-new: {probe: "stat -c %a /var/tmp/new* 2>&1 || true", loose: [fingerprint, public_key], task: {community.crypto.openssh_keypair: {path: /var/tmp/new, type: ecdsa, comment: a b}}}
openssh_keypair-resized: {given: ssh-keygen -q -N '' -t rsa -b 1024 -C c -f /run/small; chmod 400 /run/small, probe: stat -c %a /run/small*; ssh-keygen -lf /run/small | cut -c-4, loose: [fingerprint, public_key], task: {community.crypto.openssh_keypair: {path: /run/small, size: 2048}}}
