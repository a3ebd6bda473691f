# For the root `sid`. The controller's `docker` runs the host's. Ansible needs the collection community.docker.
setup: |
  set -eu
  setsid -f dockerd --storage-driver=vfs --bridge=none --iptables=false --exec-opt native.cgroupdriver=cgroupfs </dev/null >/var/log/dockerd 2>&1
  useradd -m app; mkdir -p /srv/image/{usr,root,home/app}; mkdir -m1777 /srv/image/tmp; cp -a /etc /bin /sbin /lib* /srv/image; chown app /srv/image/home/app
  timeout 120 sh -c 'until docker info >/dev/null 2>&1; do sleep 1; done'
  tar c -C /srv/image . | docker import - image
  docker run -d --name box --hostname box --network none -v /usr:/usr:ro image sleep infinity
tools: [docker]
vars: {ansible_connection: community.docker.docker, ansible_host: box}
show: result.stdout | default('')
cases:
  - {name: default, task: {shell: id -un; uname -n; pwd}}
  - {name: user, task: {shell: id -un; echo $HOME, vars: {ansible_user: root, ansible_docker_user: app}}}
  - {name: host, task: {command: uname -n, vars: {ansible_host: elsewhere, ansible_docker_host: box}}}
  - {name: environment, task: {shell: echo "$A", vars: {ansible_docker_extra_env: {A: "it's $a"}}}}
  - {name: environment-number, task: {command: id, vars: {ansible_docker_extra_env: {A: 1}}}}
  - {name: folder, task: {command: pwd, vars: {ansible_docker_working_dir: /etc}}}
  - {name: privileged, task: {command: grep CapEff /proc/self/status, vars: {ansible_docker_privileged: true}}}
  - {name: extra-args, task: {command: id, vars: {ansible_docker_extra_args: --no-such-flag}}}
  - {name: missing, task: {command: id, vars: {ansible_host: gone}}}
  - {name: become, task: {command: id -un, become: true, become_user: app}}
  - {name: copy, task: {copy: {content: x, dest: /tmp/f, mode: '600'}, vars: {ansible_docker_user: app}}, state: 'docker exec box stat -c %U:%a /tmp/f'}
  - {name: python, declined: true, task: {known_hosts: {name: nobody, state: absent, path: /tmp/known}}}
