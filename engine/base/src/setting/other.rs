//! The settings that ansible-core 2.18 does not have.

use super::settings;

/// Those of older releases of Ansible.
pub mod legacy {
    super::settings! {
        CONDITIONAL_BARE_VARS Switch [defaults.conditional_bare_variables] [ANSIBLE_CONDITIONAL_BARE_VARS];
        TASK_INCLUDES_STATIC Switch [defaults.task_includes_static] [ANSIBLE_TASK_INCLUDES_STATIC]
            refused_unless ["false", "no", "off", "0"];
    }
}

/// Those of newer releases of Ansible.
pub mod newer {
    super::settings! {
        ALLOW_EMBEDDED_TEMPLATES Switch [defaults.allow_embedded_templates] [ANSIBLE_ALLOW_EMBEDDED_TEMPLATES] = "yes";
        BECOME_SUCCESS_TIMEOUT Integer [] [] [ansible_local_become_success_timeout];
        DISPLAY_TRACEBACK List [defaults.display_traceback] [ANSIBLE_DISPLAY_TRACEBACK] = "never";
        INJECT_INVOCATION Switch [defaults.inject_invocation] [ANSIBLE_INJECT_INVOCATION] [ansible_inject_invocation];
        PASSWORD_MECHANISM Text [ssh_connection.password_mechanism] [ANSIBLE_SSH_PASSWORD_MECHANISM]
            [ansible_ssh_password_mechanism] = "ssh_askpass";
        // Read only to fail the hosts that have one: it needs `ssh_agent`.
        PRIVATE_KEY Text [] [ANSIBLE_PRIVATE_KEY] [ansible_private_key, ansible_ssh_private_key];
        SECRETS_INPUT_FILES List [] [_ANSIBLE_SECRETS_INPUT_FILES];
        SSH_AGENT Text [connection.ssh_agent] [ANSIBLE_SSH_AGENT] = "none" refused_unless ["none"];
        SSH_AGENT_EXECUTABLE Text [connection.ssh_agent_executable] [ANSIBLE_SSH_AGENT_EXECUTABLE] is Harmless;
        SSH_AGENT_KEY_LIFETIME Integer [connection.ssh_agent_key_lifetime] [ANSIBLE_SSH_AGENT_KEY_LIFETIME] is Harmless;
        SSH_VERBOSITY Integer [ssh_connection.verbosity] [ANSIBLE_SSH_VERBOSITY] [ansible_ssh_verbosity] is Ignored;
        SUDO_CHDIR Text [sudo_become_plugin.chdir] [ANSIBLE_SUDO_CHDIR] [ansible_sudo_chdir];
        WORKER_SESSION_ISOLATION Switch [defaults.worker_session_isolation] [ANSIBLE_WORKER_SESSION_ISOLATION] = "yes"
            is Harmless;
    }
}

/// Those under `[understudy]`.
pub mod understudy {
    super::settings! {
        ANSIBLE Text [understudy.ansible] [UNDERSTUDY_ANSIBLE];
        CONNECT_AHEAD Switch [understudy.connect_ahead] [UNDERSTUDY_CONNECT_AHEAD] = "yes";
        PROGRESS Switch [understudy.progress] [UNDERSTUDY_PROGRESS] = "yes";
        PYTHON_LIB_UTILS Switch [understudy.python_lib_utils] [UNDERSTUDY_PYTHON_LIB_UTILS];
    }
}
