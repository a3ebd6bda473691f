# The controller's `podman` runs the host's. Ansible needs the collection containers.podman.
setup: |
  set -eu
  printf '[storage]\ndriver="vfs"\nrunroot="/run/containers"\ngraphroot="/var/lib/containers"\n' >/etc/containers/storage.conf
  printf '[containers]\ncgroups="disabled"\nnetns="none"\nkeyring=false\ndefault_sysctls=[]\ndefault_ulimits=[]\n[engine]\ncgroup_manager="cgroupfs"\n' >/etc/containers/containers.conf
  useradd -m app; mkdir -p /srv/image/{usr,root,home/app}; mkdir -m1777 /srv/image/tmp; cp -a /etc /bin /sbin /lib* /srv/image; chown app /srv/image/home/app
  tar c -C /srv/image . | podman import -q - image
  podman run -d --name box --hostname box -v /usr:/usr:ro image sleep infinity
tools: [podman]
vars: {ansible_connection: containers.podman.podman, ansible_host: box}
show: result.stdout | default('')
cases:
  - {name: default, task: {shell: id -un; uname -n; pwd}}
  - {name: user, task: {shell: id -un; echo $HOME, vars: {ansible_user: app}}}
  - {name: environment, task: {shell: echo "$A", vars: {ansible_podman_extra_env: {A: "it's $a"}}}}
  - {name: folder, task: {command: pwd, vars: {ansible_podman_working_directory: /etc}}}
  - {name: executable, task: {command: id, vars: {ansible_podman_executable: no-such-podman}}}
  - {name: extra-args, task: {command: id, vars: {ansible_podman_extra_args: --no-such-flag}}}
  - {name: missing, task: {command: id, vars: {ansible_host: gone}}}
  - {name: become, task: {command: id -un, become: true, become_user: app}}
  - {name: edit, task: {lineinfile: {path: /tmp/f, line: x, create: true, mode: '600'}, vars: {ansible_user: app}}, state: 'podman exec box stat -c %U:%a /tmp/f'}
  - {name: python, declined: true, task: {known_hosts: {name: nobody, state: absent, path: /tmp/known}}}
