# What a healthy 3.10 cluster answers. The certificate names m1, m2 and e3.
version: 1
default: ok
facts:
  all:localhost:
    ansible_distribution: RedHat
    ansible_distribution_version: "7.9"
    ansible_distribution_major_version: "7"
    ansible_os_family: RedHat
    ansible_architecture: x86_64
    ansible_pkg_mgr: yum
    ansible_fqdn: "{{ inventory_hostname }}"
    ansible_hostname: "{{ inventory_hostname }}"
    ansible_nodename: "{{ inventory_hostname }}"
    ansible_default_ipv4: {address: 192.0.2.1, interface: eth0}
    ansible_date_time: {epoch: "1", iso8601: "1970-01-01T00:00:01Z"}
    ansible_selinux: {status: enabled}
    ansible_swaptotal_mb: 0
    master_config:
      networkConfig: {serviceNetworkCIDR: 172.30.0.0/16, clusterNetworks: [{cidr: 10.128.0.0/14, hostSubnetLength: 9}]}
    ansible_product_name: NA
    ansible_product_version: NA
    ansible_system_vendor: NA
    ansible_virtualization_type: kvm
    ansible_virtualization_role: guest
    openshift:
      common:
        hostname: "{{ inventory_hostname }}"
        raw_hostname: "{{ inventory_hostname }}"
        public_hostname: "{{ inventory_hostname }}"
        all_hostnames: ["{{ inventory_hostname }}"]
        ip: 192.0.2.1
        config_base: /etc/origin
        dns_domain: cluster.local
        portal_net: 172.30.0.0/16
      master:
        api_port: 8443
        api_url: https://m1:8443
        api_use_ssl: true
        cluster_hostname: m1
        loopback_api_url: https://m1:8443
        loopback_cluster_name: m1:8443
        loopback_context_name: default/m1
        loopback_user: system
        public_api_url: https://m1:8443
        public_console_url: https://m1:8443/console
        console_url: https://m1:8443/console
        console_path: /console
        console_port: 8443
        controllers_port: 8444
        dns_port: 8053
        bind_addr: 0.0.0.0
      node: {nodename: "{{ inventory_hostname }}", sdn_mtu: 1450}
rules:
  - {module: stat, when: "args.path.endswith('scheduler.json')", result: {stat: {exists: true}}}
  - module: slurp
    when: args.src == '/etc/etcd/server.crt'
    result:
      content: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJXekNDQVFDZ0F3SUJBZ0lVT1NXUitraEExQjQ0U1NjQitSWnlNVFh3M3NVd0NnWUlLb1pJemowRUF3SXcKRHpFTk1Bc0dBMVVFQXd3RVpYUmpaREFnRncweU5qRXlNalV4TlRJMk1qRmFHQTh5TVRJMk1USXdNVEUxTWpZeQpNVm93RHpFTk1Bc0dBMVVFQXd3RVpYUmpaREJaTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEEwSUFCSDdCCkJhN1B6L3hmcEphaHUrSkI3OG5qWnRDbWxnS3JwaStndFFjWlBLaU5LRnhXbnVYSytKekE0bWE0dW5zaEIyMXAKaFJDemQwbkY1NHFjQ0VKTnh2cWpPREEyTUJVR0ExVWRFUVFPTUF5Q0FtMHhnZ0p0TW9JQ1pUTXdIUVlEVlIwTwpCQllFRkFPQ0E1NUV2UlErK1VNL0QzN1NqbForY0JwUE1Bb0dDQ3FHU000OUJBTUNBMGtBTUVZQ0lRRDlsSzVRCjJUcGdEWVdWd1phUHViR1JlVmVXTjNZcmp1bmw5ZXRCaTBFTjdBSWhBT3M3cTVBdG5YVGprOEh3UE4wODNFRXoKMHk0S1FFR3MzZFNQUEdSRmxLeXAKLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
  - {task: Record RPM based etcd version, result: {stdout: 3.1.9}}
  - {module: command, when: "'/healthz' in args.cmd", result: {stdout: ok}}
  - {module: stat, when: "args.path.startswith('/etc/etcd/ca/')", result: {stat: {exists: true}}}
  - {module: command, when: "args.cmd.startswith('mktemp')", result: {stdout: /tmp/scratch}}
  - {module: tempfile, result: {path: /tmp/scratch}}
  - module: oc_obj
    result:
      module_results: &found
        returncode: 0
        results:
          - items: [{metadata: {name: any, annotations: {node.openshift.io/md5sum: "1"}}}]
            metadata: {name: any, annotations: {node.openshift.io/md5sum: "1"}}
            spec: {updateStrategy: {type: RollingUpdate}, template: {spec: {containers: [{name: any, image: any, env: []}]}}}
            status:
              conditions: [{type: Ready, status: "True"}]
              tags: [{items: [{image: any}]}]
              desiredNumberScheduled: 1
              numberAvailable: 1
              updatedNumberScheduled: 1
              readyReplicas: 1
      results: *found  # its name before module_results
  - {lookup: filetree, result: []}
  - {module: systemd, result: {status: {ActiveState: active, LoadState: loaded}}}
  - {module: service, result: {status: {ActiveState: active, LoadState: loaded}}}
  - module: slurp
    when: args.src.endswith('scheduler.json')
    result: {content: "{{ {'apiVersion': 'v1', 'predicates': [], 'priorities': []} | to_json | b64encode }}"}
  - {lookup: openshift_master_facts_default_predicates, result: [[]]}
  - {lookup: openshift_master_facts_default_priorities, result: [[]]}
  - module: slurp
    when: args.src.endswith(('.yaml', '.yml'))
    result: {content: "{{ master_config | to_json | b64encode }}"}
  - module: repoquery
    result:
      module_results:
        package_found: true
        versions: {available_versions: [3.11.0], available_versions_full: [3.11.0-1], latest: 3.11.0, latest_full: 3.11.0-1}
  - module: get_current_openshift_version
    result: [{ansible_facts: {openshift_current_version: 3.10.0}}, {ansible_facts: {openshift_current_version: 3.11.0}}]
  - {task: Read master storage backend setting, result: {module_results: [etcd3]}}
  - {module: stat, when: "args.path.endswith('.crt')", result: {stat: {exists: true, isreg: true, islnk: false}}}
  - {task: Get * version of Docker, result: {stdout: 1.13.1}}
  - {module: slurp, result: {content: "{{ 'BEGIN CERTIFICATE' | b64encode }}"}}
