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
        DISPLAY_TRACEBACK List [defaults.display_traceback] [ANSIBLE_DISPLAY_TRACEBACK] = "never" is Harmless;
        INJECT_INVOCATION Switch [defaults.inject_invocation] [ANSIBLE_INJECT_INVOCATION] [ansible_inject_invocation];
        SSH_AGENT Text [connection.ssh_agent] [ANSIBLE_SSH_AGENT] = "none" refused_unless ["none"];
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
