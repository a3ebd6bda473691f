//! The settings of `ansible-config list`, under their names there.

use super::settings;

settings! {
    ALLOW_BROKEN_CONDITIONALS Switch [defaults.allow_broken_conditionals] [ANSIBLE_ALLOW_BROKEN_CONDITIONALS] = "yes";
    ANSIBLE_FORCE_COLOR Switch [defaults.force_color] [ANSIBLE_FORCE_COLOR];
    ANSIBLE_HOME Path [defaults.home] [ANSIBLE_HOME] = "~/.ansible";
    ANSIBLE_NOCOLOR Switch [defaults.nocolor] [ANSIBLE_NOCOLOR, NO_COLOR];
    ANSIBLE_PIPELINING Switch [defaults.pipelining, connection.pipelining] [ANSIBLE_PIPELINING] is Harmless;
    ANY_ERRORS_FATAL Switch [defaults.any_errors_fatal] [ANSIBLE_ANY_ERRORS_FATAL];
    BECOME_ALLOW_SAME_USER Switch [privilege_escalation.become_allow_same_user] [ANSIBLE_BECOME_ALLOW_SAME_USER];
    BECOME_PASSWORD_FILE Path [defaults.become_password_file] [ANSIBLE_BECOME_PASSWORD_FILE];
    CACHE_PLUGIN Text [defaults.fact_caching] [ANSIBLE_CACHE_PLUGIN] = "memory";
    CACHE_PLUGIN_CONNECTION Text [defaults.fact_caching_connection] [ANSIBLE_CACHE_PLUGIN_CONNECTION];
    CACHE_PLUGIN_PREFIX Text [defaults.fact_caching_prefix] [ANSIBLE_CACHE_PLUGIN_PREFIX] = "ansible_facts";
    CACHE_PLUGIN_TIMEOUT Integer [defaults.fact_caching_timeout] [ANSIBLE_CACHE_PLUGIN_TIMEOUT] = "86400";
    CALLBACKS_ENABLED List [defaults.callback_whitelist, defaults.callbacks_enabled]
        [ANSIBLE_CALLBACK_WHITELIST, ANSIBLE_CALLBACKS_ENABLED];
    COLLECTIONS_PATHS Paths(':') [defaults.collections_paths, defaults.collections_path]
        [ANSIBLE_COLLECTIONS_PATHS, ANSIBLE_COLLECTIONS_PATH] = "~/.ansible/collections:/usr/share/ansible/collections";
    COLLECTIONS_SCAN_SYS_PATH Switch [defaults.collections_scan_sys_path] [ANSIBLE_COLLECTIONS_SCAN_SYS_PATH] = "yes";
    CONNECTION_PASSWORD_FILE Path [defaults.connection_password_file] [ANSIBLE_CONNECTION_PASSWORD_FILE];
    DEFAULT_ACTION_PLUGIN_PATH Paths(':') [defaults.action_plugins] [ANSIBLE_ACTION_PLUGINS]
        = "~/.ansible/plugins/action:/usr/share/ansible/plugins/action";
    DEFAULT_ALLOW_UNSAFE_LOOKUPS Switch [defaults.allow_unsafe_lookups] [ANSIBLE_ALLOW_UNSAFE_LOOKUPS]
        refused_unless ["false", "no", "off", "0"];
    DEFAULT_ASK_PASS Switch [defaults.ask_pass] [ANSIBLE_ASK_PASS];
    DEFAULT_ASK_VAULT_PASS Switch [defaults.ask_vault_pass] [ANSIBLE_ASK_VAULT_PASS];
    DEFAULT_BECOME Switch [privilege_escalation.become] [ANSIBLE_BECOME];
    DEFAULT_BECOME_ASK_PASS Switch [privilege_escalation.become_ask_pass] [ANSIBLE_BECOME_ASK_PASS];
    DEFAULT_BECOME_EXE Text [privilege_escalation.become_exe] [ANSIBLE_BECOME_EXE];
    DEFAULT_BECOME_FLAGS Text [privilege_escalation.become_flags] [ANSIBLE_BECOME_FLAGS];
    DEFAULT_BECOME_METHOD Text [privilege_escalation.become_method] [ANSIBLE_BECOME_METHOD] = "sudo";
    DEFAULT_BECOME_USER Text [privilege_escalation.become_user] [ANSIBLE_BECOME_USER] = "root";
    DEFAULT_CACHE_PLUGIN_PATH Paths(':') [defaults.cache_plugins] [ANSIBLE_CACHE_PLUGINS]
        = "~/.ansible/plugins/cache:/usr/share/ansible/plugins/cache";
    DEFAULT_CALLBACK_PLUGIN_PATH Paths(':') [defaults.callback_plugins] [ANSIBLE_CALLBACK_PLUGINS]
        = "~/.ansible/plugins/callback:/usr/share/ansible/plugins/callback";
    DEFAULT_CONNECTION_PLUGIN_PATH Paths(':') [defaults.connection_plugins] [ANSIBLE_CONNECTION_PLUGINS]
        = "~/.ansible/plugins/connection:/usr/share/ansible/plugins/connection";
    DEFAULT_DEBUG Switch [defaults.debug] [ANSIBLE_DEBUG] is Ignored;
    DEFAULT_EXECUTABLE Text [defaults.executable] [ANSIBLE_EXECUTABLE] = "/bin/sh";
    DEFAULT_FILTER_PLUGIN_PATH Paths(':') [defaults.filter_plugins] [ANSIBLE_FILTER_PLUGINS]
        = "~/.ansible/plugins/filter:/usr/share/ansible/plugins/filter";
    DEFAULT_FORCE_HANDLERS Switch [defaults.force_handlers] [ANSIBLE_FORCE_HANDLERS];
    DEFAULT_FORKS Integer [defaults.forks] [ANSIBLE_FORKS] = "5";
    DEFAULT_GATHERING Text [defaults.gathering] [ANSIBLE_GATHERING] = "implicit";
    DEFAULT_HASH_BEHAVIOUR Text [defaults.hash_behaviour] [ANSIBLE_HASH_BEHAVIOUR] = "replace";
    DEFAULT_HOST_LIST Paths(',') [defaults.inventory] [ANSIBLE_INVENTORY] = "/etc/ansible/hosts";
    DEFAULT_INVENTORY_PLUGIN_PATH Paths(':') [defaults.inventory_plugins] [ANSIBLE_INVENTORY_PLUGINS]
        = "~/.ansible/plugins/inventory:/usr/share/ansible/plugins/inventory";
    DEFAULT_JINJA2_EXTENSIONS List [defaults.jinja2_extensions] [ANSIBLE_JINJA2_EXTENSIONS]
        refused_unless ["jinja2.ext.do", "jinja2.ext.loopcontrols", "jinja2.ext.with_", "jinja2.ext.i18n", "[]"];
    DEFAULT_JINJA2_NATIVE Switch [defaults.jinja2_native] [ANSIBLE_JINJA2_NATIVE];
    DEFAULT_KEEP_REMOTE_FILES Switch [defaults.keep_remote_files] [ANSIBLE_KEEP_REMOTE_FILES] is Ignored;
    DEFAULT_LOAD_CALLBACK_PLUGINS Switch [defaults.bin_ansible_callbacks] [ANSIBLE_LOAD_CALLBACK_PLUGINS];
    DEFAULT_LOG_PATH Path [defaults.log_path] [ANSIBLE_LOG_PATH];
    DEFAULT_LOOKUP_PLUGIN_PATH Paths(':') [defaults.lookup_plugins] [ANSIBLE_LOOKUP_PLUGINS]
        = "~/.ansible/plugins/lookup:/usr/share/ansible/plugins/lookup";
    DEFAULT_MANAGED_STR Text [defaults.ansible_managed] [ANSIBLE_MANAGED] = "Ansible managed";
    DEFAULT_MODULE_ARGS Text [defaults.module_args] [ANSIBLE_MODULE_ARGS];
    DEFAULT_MODULE_NAME Text [defaults.module_name] [ANSIBLE_MODULE_NAME] = "command";
    DEFAULT_MODULE_PATH Paths(':') [defaults.library] [ANSIBLE_LIBRARY]
        = "~/.ansible/plugins/modules:/usr/share/ansible/plugins/modules";
    DEFAULT_MODULE_UTILS_PATH Paths(':') [defaults.module_utils] [ANSIBLE_MODULE_UTILS]
        = "~/.ansible/plugins/module_utils:/usr/share/ansible/plugins/module_utils";
    DEFAULT_NO_LOG Switch [defaults.no_log] [ANSIBLE_NO_LOG];
    DEFAULT_NO_TARGET_SYSLOG Switch [defaults.no_target_syslog] [ANSIBLE_NO_TARGET_SYSLOG] [ansible_no_target_syslog];
    DEFAULT_NULL_REPRESENTATION Text [defaults.null_representation] [ANSIBLE_NULL_REPRESENTATION] refused_unless [];
    DEFAULT_POLL_INTERVAL Integer [defaults.poll_interval] [ANSIBLE_POLL_INTERVAL] = "15";
    DEFAULT_PRIVATE_KEY_FILE Path [defaults.private_key_file] [ANSIBLE_PRIVATE_KEY_FILE];
    DEFAULT_PRIVATE_ROLE_VARS Switch [defaults.private_role_vars] [ANSIBLE_PRIVATE_ROLE_VARS];
    DEFAULT_REMOTE_PORT Integer [defaults.remote_port] [ANSIBLE_REMOTE_PORT];
    DEFAULT_REMOTE_USER Text [defaults.remote_user] [ANSIBLE_REMOTE_USER];
    DEFAULT_ROLES_PATH Paths(':') [defaults.roles_path] [ANSIBLE_ROLES_PATH]
        = "~/.ansible/roles:/usr/share/ansible/roles:/etc/ansible/roles";
    DEFAULT_STDOUT_CALLBACK Text [defaults.stdout_callback] [ANSIBLE_STDOUT_CALLBACK] = "default";
    DEFAULT_STRATEGY Text [defaults.strategy] [ANSIBLE_STRATEGY] = "linear";
    DEFAULT_SYSLOG_FACILITY Text [defaults.syslog_facility] [ANSIBLE_SYSLOG_FACILITY] = "LOG_USER";
    DEFAULT_TEST_PLUGIN_PATH Paths(':') [defaults.test_plugins] [ANSIBLE_TEST_PLUGINS]
        = "~/.ansible/plugins/test:/usr/share/ansible/plugins/test";
    DEFAULT_TIMEOUT Integer [defaults.timeout] [ANSIBLE_TIMEOUT] = "10";
    DEFAULT_TRANSPORT Text [defaults.transport] [ANSIBLE_TRANSPORT] = "ssh";
    DEFAULT_UNDEFINED_VAR_BEHAVIOR Switch [defaults.error_on_undefined_vars] [ANSIBLE_ERROR_ON_UNDEFINED_VARS]
        = "yes";
    DEFAULT_VARS_PLUGIN_PATH Paths(':') [defaults.vars_plugins] [ANSIBLE_VARS_PLUGINS]
        = "~/.ansible/plugins/vars:/usr/share/ansible/plugins/vars";
    DEFAULT_VAULT_ENCRYPT_IDENTITY Text [defaults.vault_encrypt_identity] [ANSIBLE_VAULT_ENCRYPT_IDENTITY];
    DEFAULT_VAULT_IDENTITY Text [defaults.vault_identity] [ANSIBLE_VAULT_IDENTITY] = "default";
    DEFAULT_VAULT_IDENTITY_LIST List [defaults.vault_identity_list] [ANSIBLE_VAULT_IDENTITY_LIST];
    DEFAULT_VAULT_ID_MATCH Switch [defaults.vault_id_match] [ANSIBLE_VAULT_ID_MATCH];
    DEFAULT_VAULT_PASSWORD_FILE Path [defaults.vault_password_file] [ANSIBLE_VAULT_PASSWORD_FILE];
    DEFAULT_VERBOSITY Integer [defaults.verbosity] [ANSIBLE_VERBOSITY] = "0";
    DEPRECATION_WARNINGS Switch [defaults.deprecation_warnings] [ANSIBLE_DEPRECATION_WARNINGS] = "yes";
    DIFF_ALWAYS Switch [diff.always] [ANSIBLE_DIFF_ALWAYS];
    DIFF_CONTEXT Integer [diff.context] [ANSIBLE_DIFF_CONTEXT] = "3";
    DISPLAY_ARGS_TO_STDOUT Switch [defaults.display_args_to_stdout] [ANSIBLE_DISPLAY_ARGS_TO_STDOUT];
    DISPLAY_SKIPPED_HOSTS Switch [defaults.display_skipped_hosts] [ANSIBLE_DISPLAY_SKIPPED_HOSTS] = "yes";
    DOC_FRAGMENT_PLUGIN_PATH Paths(':') [defaults.doc_fragment_plugins] [ANSIBLE_DOC_FRAGMENT_PLUGINS]
        = "~/.ansible/plugins/doc_fragments:/usr/share/ansible/plugins/doc_fragments";
    DUPLICATE_YAML_DICT_KEY Text [defaults.duplicate_dict_key] [ANSIBLE_DUPLICATE_YAML_DICT_KEY] = "warn";
    EDITOR Text [defaults.editor] [EDITOR, ANSIBLE_EDITOR] = "vi";
    ENABLE_TASK_DEBUGGER Switch [defaults.enable_task_debugger] [ANSIBLE_ENABLE_TASK_DEBUGGER]
        refused_unless ["false", "no", "off", "0"];
    ERROR_ON_MISSING_HANDLER Switch [defaults.error_on_missing_handler] [ANSIBLE_ERROR_ON_MISSING_HANDLER] = "yes";
    FACTS_MODULES List [defaults.facts_modules] [ANSIBLE_FACTS_MODULES] [ansible_facts_modules] = "smart";
    HOST_KEY_CHECKING Switch [defaults.host_key_checking] [ANSIBLE_HOST_KEY_CHECKING] = "yes";
    HOST_PATTERN_MISMATCH Text [inventory.host_pattern_mismatch] [ANSIBLE_HOST_PATTERN_MISMATCH] = "warning";
    INJECT_FACTS_AS_VARS Switch [defaults.inject_facts_as_vars] [ANSIBLE_INJECT_FACT_VARS] = "yes";
    INTERPRETER_PYTHON Text [defaults.interpreter_python] [ANSIBLE_PYTHON_INTERPRETER] [ansible_python_interpreter]
        = "auto";
    INTERPRETER_PYTHON_FALLBACK List [] [] [ansible_interpreter_python_fallback]
        = "python3.13,python3.12,python3.11,python3.10,python3.9,python3.8,/usr/bin/python3,python3";
    INVALID_TASK_ATTRIBUTE_FAILED Switch [defaults.invalid_task_attribute_failed]
        [ANSIBLE_INVALID_TASK_ATTRIBUTE_FAILED] = "yes";
    INVENTORY_ANY_UNPARSED_IS_FAILED Switch [inventory.any_unparsed_is_failed]
        [ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED];
    INVENTORY_ENABLED List [inventory.enable_plugins] [ANSIBLE_INVENTORY_ENABLED]
        = "host_list,script,auto,yaml,ini,toml";
    INVENTORY_EXPORT Switch [inventory.export] [ANSIBLE_INVENTORY_EXPORT];
    INVENTORY_IGNORE_EXTS List [defaults.inventory_ignore_extensions, inventory.ignore_extensions]
        [ANSIBLE_INVENTORY_IGNORE] = ".pyc,.pyo,.swp,.bak,~,.rpm,.md,.txt,.rst,.orig,.ini,.cfg,.retry";
    INVENTORY_IGNORE_PATTERNS List [defaults.inventory_ignore_patterns, inventory.ignore_patterns]
        [ANSIBLE_INVENTORY_IGNORE_REGEX];
    INVENTORY_UNPARSED_IS_FAILED Switch [inventory.unparsed_is_failed] [ANSIBLE_INVENTORY_UNPARSED_FAILED];
    INVENTORY_UNPARSED_WARNING Switch [inventory.inventory_unparsed_warning] [ANSIBLE_INVENTORY_UNPARSED_WARNING]
        = "yes";
    LOCALHOST_WARNING Switch [defaults.localhost_warning] [ANSIBLE_LOCALHOST_WARNING] = "yes";
    LOG_VERBOSITY Integer [defaults.log_verbosity] [ANSIBLE_LOG_VERBOSITY];
    PLAYBOOK_DIR Path [defaults.playbook_dir] [ANSIBLE_PLAYBOOK_DIR];
    PLAYBOOK_VARS_ROOT Text [defaults.playbook_vars_root] [ANSIBLE_PLAYBOOK_VARS_ROOT] = "top";
    PLUGIN_FILTERS_CFG Path [defaults.plugin_filters_cfg] [];
    RETRY_FILES_ENABLED Switch [defaults.retry_files_enabled] [ANSIBLE_RETRY_FILES_ENABLED];
    RETRY_FILES_SAVE_PATH Path [defaults.retry_files_save_path] [ANSIBLE_RETRY_FILES_SAVE_PATH];
    SHOW_CUSTOM_STATS Switch [defaults.show_custom_stats] [ANSIBLE_SHOW_CUSTOM_STATS];
    STRING_TYPE_FILTERS List [jinja2.dont_type_filters] [ANSIBLE_STRING_TYPE_FILTERS]
        refused_unless ["string", "to_json", "to_nice_json", "to_yaml", "to_nice_yaml", "ppretty", "json"];
    TAGS_RUN List [tags.run] [ANSIBLE_RUN_TAGS];
    TAGS_SKIP List [tags.skip] [ANSIBLE_SKIP_TAGS];
    TASK_TIMEOUT Integer [defaults.task_timeout] [ANSIBLE_TASK_TIMEOUT] = "0";
    TRANSFORM_INVALID_GROUP_CHARS Text [defaults.force_valid_group_names] [ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS]
        = "never";
    VALIDATE_ACTION_GROUP_METADATA Switch [defaults.validate_action_group_metadata]
        [ANSIBLE_VALIDATE_ACTION_GROUP_METADATA] = "yes";
    VARIABLE_PLUGINS_ENABLED List [defaults.vars_plugins_enabled] [ANSIBLE_VARS_ENABLED] = "host_group_vars";
    VARIABLE_PRECEDENCE List [defaults.precedence] [ANSIBLE_PRECEDENCE]
        = "all_inventory,groups_inventory,all_plugins_inventory,all_plugins_play,groups_plugins_inventory,groups_plugins_play";
    VAULT_ENCRYPT_SALT Text [defaults.vault_encrypt_salt] [ANSIBLE_VAULT_ENCRYPT_SALT];
    YAML_FILENAME_EXTENSIONS List [defaults.yaml_valid_extensions] [ANSIBLE_YAML_FILENAME_EXT]
        refused_unless [".yml", ".yaml", ".json"];
    _DISABLE_BACKPORTED_INSPECTIONS Switch [defaults._disable_backported_inspections]
        [_ANSIBLE_DISABLE_BACKPORTED_INSPECTIONS];
}
