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

/// Those under `[understudy]`.
pub mod understudy {
    super::settings! {
        CONNECT_AHEAD Switch [understudy.connect_ahead] [UNDERSTUDY_CONNECT_AHEAD] = "yes";
        PROGRESS Switch [understudy.progress] [UNDERSTUDY_PROGRESS] = "yes";
        PYTHON_LIB_UTILS Switch [understudy.python_lib_utils] [UNDERSTUDY_PYTHON_LIB_UTILS];
    }
}
