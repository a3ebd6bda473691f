//! The options of the plugins that are native, under their documented names in capitals.

use super::settings;

/// The `ssh` connection.
pub mod ssh {
    super::settings! {
        HOST Text [] [] [inventory_hostname, ansible_host, ansible_ssh_host];
        HOST_KEY_CHECKING Switch [defaults.host_key_checking, ssh_connection.host_key_checking]
            [ANSIBLE_HOST_KEY_CHECKING, ANSIBLE_SSH_HOST_KEY_CHECKING]
            [ansible_host_key_checking, ansible_ssh_host_key_checking] = "yes";
        PORT Integer [defaults.remote_port] [ANSIBLE_REMOTE_PORT] [ansible_port, ansible_ssh_port];
        PRIVATE_KEY_FILE Text [defaults.private_key_file] [ANSIBLE_PRIVATE_KEY_FILE]
            [ansible_private_key_file, ansible_ssh_private_key_file];
        RECONNECTION_RETRIES Integer [connection.retries, ssh_connection.retries] [ANSIBLE_SSH_RETRIES]
            [ansible_ssh_retries] = "0";
        REMOTE_USER Text [defaults.remote_user] [ANSIBLE_REMOTE_USER] [ansible_user, ansible_ssh_user];
        SSH_ARGS Text [ssh_connection.ssh_args] [ANSIBLE_SSH_ARGS] [ansible_ssh_args]
            = "-C -o ControlMaster=auto -o ControlPersist=60s";
        SSH_EXECUTABLE Text [ssh_connection.ssh_executable] [ANSIBLE_SSH_EXECUTABLE] [ansible_ssh_executable] = "ssh";
        TIMEOUT Integer [defaults.timeout, ssh_connection.timeout] [ANSIBLE_TIMEOUT, ANSIBLE_SSH_TIMEOUT]
            [ansible_ssh_timeout] = "10";
        SSH_COMMON_ARGS Text [ssh_connection.ssh_common_args] [ANSIBLE_SSH_COMMON_ARGS] [ansible_ssh_common_args];
        SSH_EXTRA_ARGS Text [ssh_connection.ssh_extra_args] [ANSIBLE_SSH_EXTRA_ARGS] [ansible_ssh_extra_args];
        PASSWORD Text [] [] [ansible_password, ansible_ssh_pass, ansible_ssh_password];
        PKCS11_PROVIDER Text [ssh_connection.pkcs11_provider] [ANSIBLE_PKCS11_PROVIDER] [ansible_ssh_pkcs11_provider]
            refused_unless [];
        SSHPASS_PROMPT Text [ssh_connection.sshpass_prompt] [ANSIBLE_SSHPASS_PROMPT] [ansible_sshpass_prompt]
            refused_unless ["assword", "password", "password:"];
        // One lasting connection carries every command and file.
        CONTROL_PATH Text [ssh_connection.control_path] [ANSIBLE_SSH_CONTROL_PATH] [ansible_control_path] is Harmless;
        CONTROL_PATH_DIR Text [ssh_connection.control_path_dir] [ANSIBLE_SSH_CONTROL_PATH_DIR]
            [ansible_control_path_dir] = "~/.ansible/cp" is Harmless;
        PIPELINING Switch [defaults.pipelining, connection.pipelining, ssh_connection.pipelining]
            [ANSIBLE_PIPELINING, ANSIBLE_SSH_PIPELINING] [ansible_pipelining, ansible_ssh_pipelining] is Harmless;
        SCP_EXECUTABLE Text [ssh_connection.scp_executable] [ANSIBLE_SCP_EXECUTABLE] [ansible_scp_executable] = "scp"
            is Harmless;
        SCP_EXTRA_ARGS Text [ssh_connection.scp_extra_args] [ANSIBLE_SCP_EXTRA_ARGS] [ansible_scp_extra_args]
            is Harmless;
        SFTP_BATCH_MODE Switch [ssh_connection.sftp_batch_mode] [ANSIBLE_SFTP_BATCH_MODE] [ansible_sftp_batch_mode]
            = "yes" is Harmless;
        SFTP_EXECUTABLE Text [ssh_connection.sftp_executable] [ANSIBLE_SFTP_EXECUTABLE] [ansible_sftp_executable]
            = "sftp" is Harmless;
        SFTP_EXTRA_ARGS Text [ssh_connection.sftp_extra_args] [ANSIBLE_SFTP_EXTRA_ARGS] [ansible_sftp_extra_args]
            is Harmless;
        SSH_TRANSFER_METHOD Text [ssh_connection.transfer_method] [ANSIBLE_SSH_TRANSFER_METHOD]
            [ansible_ssh_transfer_method] = "smart" is Harmless;
        USE_TTY Switch [ssh_connection.usetty] [ANSIBLE_SSH_USETTY] [ansible_ssh_use_tty] = "yes" is Harmless;
    }
}

/// The `docker` connection.
pub mod docker {
    super::settings! {
        CONTAINER_TIMEOUT Text [docker_connection.timeout] [ANSIBLE_DOCKER_TIMEOUT] [ansible_docker_timeout];
        DOCKER_EXTRA_ARGS Text [docker_connection.extra_cli_args] [] [ansible_docker_extra_args];
        EXTRA_ENV Text [] [] [ansible_docker_extra_env];
        PRIVILEGED Text [docker_connection.privileged] [ANSIBLE_DOCKER_PRIVILEGED] [ansible_docker_privileged];
        REMOTE_ADDR Text [] [] [ansible_docker_host];
        REMOTE_USER Text [] [] [ansible_docker_user];
        WORKING_DIR Text [docker_connection.working_dir] [ANSIBLE_DOCKER_WORKING_DIR] [ansible_docker_working_dir];
    }
}

/// The `podman` connection.
pub mod podman {
    super::settings! {
        CONTAINER_TIMEOUT Text [defaults.podman_timeout] [ANSIBLE_PODMAN_TIMEOUT] [ansible_podman_timeout];
        EXTRA_ENV_VARS Text [] [] [ansible_podman_extra_env];
        PODMAN_EXECUTABLE Text [defaults.podman_executable] [ANSIBLE_PODMAN_EXECUTABLE] [ansible_podman_executable];
        PODMAN_EXTRA_ARGS Text [defaults.podman_extra_args] [ANSIBLE_PODMAN_EXTRA_ARGS] [ansible_podman_extra_args];
        PRIVILEGE_ESCALATION_METHOD Text [] [] [ansible_podman_privilege_escalation];
        REMOTE_ADDR Text [] [] [ansible_podman_host];
        WORKING_DIRECTORY Text [] [] [ansible_podman_working_directory];
    }
}

/// `become` with sudo.
pub mod sudo {
    super::settings! {
        BECOME_EXE Text [privilege_escalation.become_exe, sudo_become_plugin.executable]
            [ANSIBLE_BECOME_EXE, ANSIBLE_SUDO_EXE] [ansible_become_exe, ansible_sudo_exe] = "sudo";
        BECOME_FLAGS Text [privilege_escalation.become_flags, sudo_become_plugin.flags]
            [ANSIBLE_BECOME_FLAGS, ANSIBLE_SUDO_FLAGS] [ansible_become_flags, ansible_sudo_flags] = "-H -S -n";
        BECOME_USER Text [privilege_escalation.become_user, sudo_become_plugin.user]
            [ANSIBLE_BECOME_USER, ANSIBLE_SUDO_USER] [ansible_become_user, ansible_sudo_user] = "root";
        BECOME_PASS Text [sudo_become_plugin.password] [ANSIBLE_BECOME_PASS, ANSIBLE_SUDO_PASS]
            [ansible_become_password, ansible_become_pass, ansible_sudo_pass];
    }
}

/// `become` with su.
pub mod su {
    super::settings! {
        BECOME_EXE Text [privilege_escalation.become_exe, su_become_plugin.executable]
            [ANSIBLE_BECOME_EXE, ANSIBLE_SU_EXE] [ansible_become_exe, ansible_su_exe] = "su";
        BECOME_FLAGS Text [privilege_escalation.become_flags, su_become_plugin.flags]
            [ANSIBLE_BECOME_FLAGS, ANSIBLE_SU_FLAGS] [ansible_become_flags, ansible_su_flags];
        BECOME_USER Text [privilege_escalation.become_user, su_become_plugin.user]
            [ANSIBLE_BECOME_USER, ANSIBLE_SU_USER] [ansible_become_user, ansible_su_user] = "root";
        BECOME_PASS Text [su_become_plugin.password] [ANSIBLE_BECOME_PASS, ANSIBLE_SU_PASS]
            [ansible_become_password, ansible_become_pass, ansible_su_pass];
        // su runs in the C locale, so its prompt is known.
        PROMPT_L10N List [su_become_plugin.localized_prompts] [ANSIBLE_SU_PROMPT_L10N] [ansible_su_prompt_l10n]
            is Harmless;
    }
}

/// The `local` connection.
pub mod local {
    super::settings! {
        PIPELINING Switch [defaults.pipelining, connection.pipelining] [ANSIBLE_PIPELINING] [ansible_pipelining]
            is Harmless;
    }
}

/// The `sh` shell.
pub mod sh {
    super::settings! {
        ASYNC_DIR Text [defaults.async_dir] [ANSIBLE_ASYNC_DIR] [ansible_async_dir] = "~/.ansible_async";
        REMOTE_TMP Text [defaults.remote_tmp] [ANSIBLE_REMOTE_TEMP, ANSIBLE_REMOTE_TMP] [ansible_remote_tmp]
            = "~/.ansible/tmp";
        // No temporary file passes from the login's user to the one that it becomes.
        ADMIN_USERS List [defaults.admin_users] [ANSIBLE_ADMIN_USERS] [ansible_admin_users] = "root,toor" is Harmless;
        COMMON_REMOTE_GROUP Text [defaults.common_remote_group] [ANSIBLE_COMMON_REMOTE_GROUP]
            [ansible_common_remote_group] is Harmless;
        SYSTEM_TMPDIRS List [defaults.system_tmpdirs] [ANSIBLE_SYSTEM_TMPDIRS] [ansible_system_tmpdirs]
            = "/var/tmp,/tmp" is Harmless;
        WORLD_READABLE_TEMP Switch [defaults.allow_world_readable_tmpfiles] [ANSIBLE_SHELL_ALLOW_WORLD_READABLE_TEMP]
            [ansible_shell_allow_world_readable_temp] is Harmless;
    }
}

/// The `jsonfile` fact cache.
pub mod jsonfile {
    super::settings! {
        PREFIX Text [defaults.fact_caching_prefix] [ANSIBLE_CACHE_PLUGIN_PREFIX];
    }
}

/// The native callbacks.
pub mod callback {
    super::settings! {
        CHECK_MODE_MARKERS Switch [defaults.check_mode_markers] [ANSIBLE_CHECK_MODE_MARKERS];
        DISPLAY_FAILED_STDERR Switch [defaults.display_failed_stderr] [ANSIBLE_DISPLAY_FAILED_STDERR];
        DISPLAY_OK_HOSTS Switch [defaults.display_ok_hosts] [ANSIBLE_DISPLAY_OK_HOSTS] = "yes";
        JUNIT_OUTPUT_DIR Path [callback_junit.output_dir] [JUNIT_OUTPUT_DIR] = "~/.ansible.log";
        PRETTY_RESULTS Switch [defaults.callback_format_pretty] [ANSIBLE_CALLBACK_FORMAT_PRETTY] = "yes";
        PROFILE_OUTPUT_LIMIT Text [callback_profile_tasks.task_output_limit] [PROFILE_TASKS_TASK_OUTPUT_LIMIT] = "20";
        RESULT_FORMAT Text [defaults.callback_result_format] [ANSIBLE_CALLBACK_RESULT_FORMAT] = "json";
        SHOW_PER_HOST_START Switch [defaults.show_per_host_start] [ANSIBLE_SHOW_PER_HOST_START];
        SHOW_TASK_PATH_ON_FAILURE Switch [defaults.show_task_path_on_failure] [ANSIBLE_SHOW_TASK_PATH_ON_FAILURE];
    }
}

/// The `url` lookup.
pub mod url {
    super::settings! {
        FORCE Switch [url_lookup.force] [ANSIBLE_LOOKUP_URL_FORCE] [ansible_lookup_url_force] = "no";
        TIMEOUT Text [url_lookup.timeout] [ANSIBLE_LOOKUP_URL_TIMEOUT] [ansible_lookup_url_timeout] = "10";
        HTTP_AGENT Text [url_lookup.agent] [ANSIBLE_LOOKUP_URL_AGENT] [ansible_lookup_url_agent];
        FORCE_BASIC_AUTH Switch [url_lookup.force_basic_auth] [ANSIBLE_LOOKUP_URL_FORCE_BASIC_AUTH]
            [ansible_lookup_url_force_basic_auth] = "no";
        FOLLOW_REDIRECTS Text [url_lookup.follow_redirects] [ANSIBLE_LOOKUP_URL_FOLLOW_REDIRECTS]
            [ansible_lookup_url_follow_redirects] = "urllib2";
        USE_GSSAPI Switch [url_lookup.use_gssapi] [ANSIBLE_LOOKUP_URL_USE_GSSAPI] [ansible_lookup_url_use_gssapi];
        USE_NETRC Switch [url_lookup.use_netrc] [ANSIBLE_LOOKUP_URL_USE_NETRC] [ansible_lookup_url_use_netrc] = "yes";
        UNIX_SOCKET Text [url_lookup.unix_socket] [ANSIBLE_LOOKUP_URL_UNIX_SOCKET] [ansible_lookup_url_unix_socket];
        CA_PATH Text [url_lookup.ca_path] [ANSIBLE_LOOKUP_URL_CA_PATH] [ansible_lookup_url_ca_path];
        UNREDIRECTED_HEADERS List [url_lookup.unredirected_headers] [ANSIBLE_LOOKUP_URL_UNREDIR_HEADERS]
            [ansible_lookup_url_unredir_headers];
        CIPHERS List [url_lookup.ciphers] [ANSIBLE_LOOKUP_URL_CIPHERS] [ansible_lookup_url_ciphers];
    }
}
