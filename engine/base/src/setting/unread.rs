//! The settings of `ansible-config list` that the engine does not read.

super::settings! {
    // These would change the outcome.
    COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH Text [defaults.collections_on_ansible_version_mismatch]
        [ANSIBLE_COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH] refused_unless ["warning", "ignore"];
    DEFAULT_SELINUX_SPECIAL_FS List [selinux.special_context_filesystems] [ANSIBLE_SELINUX_SPECIAL_FS]
        refused_unless ["fuse", "nfs", "vboxsf", "ramfs", "9p", "vfat"];
    MODULE_IGNORE_EXTS List [defaults.module_ignore_exts] [ANSIBLE_MODULE_IGNORE_EXTS]
        refused_unless [".pyc", ".pyo", ".swp", ".bak", "~", ".rpm", ".md", ".txt", ".rst", ".yaml", ".yml", ".ini"];
    RUN_VARS_PLUGINS Text [defaults.run_vars_plugins] [ANSIBLE_RUN_VARS_PLUGINS] refused_unless ["demand"];
    STRING_CONVERSION_ACTION Text [defaults.string_conversion_action] [ANSIBLE_STRING_CONVERSION_ACTION]
        refused_unless ["warn", "ignore"];

    // These would change only what is shown or logged, or how a login fails.
    COLOR_CHANGED Text [colors.changed] [ANSIBLE_COLOR_CHANGED] is Ignored;
    COLOR_DIFF_ADD Text [colors.diff_add] [ANSIBLE_COLOR_DIFF_ADD] is Ignored;
    COLOR_DIFF_LINES Text [colors.diff_lines] [ANSIBLE_COLOR_DIFF_LINES] is Ignored;
    COLOR_DIFF_REMOVE Text [colors.diff_remove] [ANSIBLE_COLOR_DIFF_REMOVE] is Ignored;
    COLOR_ERROR Text [colors.error] [ANSIBLE_COLOR_ERROR] is Ignored;
    COLOR_INCLUDED Text [colors.included] [ANSIBLE_COLOR_INCLUDED] is Ignored;
    COLOR_OK Text [colors.ok] [ANSIBLE_COLOR_OK] is Ignored;
    COLOR_SKIP Text [colors.skip] [ANSIBLE_COLOR_SKIP] is Ignored;
    COLOR_UNREACHABLE Text [colors.unreachable] [ANSIBLE_COLOR_UNREACHABLE] is Ignored;
    COLOR_VERBOSE Text [colors.verbose] [ANSIBLE_COLOR_VERBOSE] is Ignored;
    COLOR_WARN Text [colors.warn] [ANSIBLE_COLOR_WARN] is Ignored;
    DEFAULT_LOG_FILTER List [defaults.log_filter] [ANSIBLE_LOG_FILTER] is Ignored;
    MAX_FILE_SIZE_FOR_DIFF Integer [defaults.max_diff_size] [ANSIBLE_MAX_DIFF_SIZE] is Ignored;
    OLD_PLUGIN_CACHE_CLEARING Switch [defaults.old_plugin_cache_clear] [ANSIBLE_OLD_PLUGIN_CACHE_CLEAR] is Ignored;
    PARAMIKO_HOST_KEY_AUTO_ADD Switch [paramiko_connection.host_key_auto_add] [ANSIBLE_PARAMIKO_HOST_KEY_AUTO_ADD]
        is Ignored;
    PARAMIKO_LOOK_FOR_KEYS Switch [paramiko_connection.look_for_keys] [ANSIBLE_PARAMIKO_LOOK_FOR_KEYS] is Ignored;
    PYTHON_MODULE_RLIMIT_NOFILE Text [defaults.python_module_rlimit_nofile] [ANSIBLE_PYTHON_MODULE_RLIMIT_NOFILE]
        [ansible_python_module_rlimit_nofile] is Ignored;
    TARGET_LOG_INFO Text [defaults.target_log_info] [ANSIBLE_TARGET_LOG_INFO] [ansible_target_log_info] is Ignored;
    VERBOSE_TO_STDERR Switch [defaults.verbose_to_stderr] [ANSIBLE_VERBOSE_TO_STDERR] is Ignored;

    // Ansible's library reads these itself, for the inventory plugins that it runs.
    INVENTORY_CACHE_ENABLED Switch [inventory.cache] [ANSIBLE_INVENTORY_CACHE];
    INVENTORY_CACHE_PLUGIN Text [inventory.cache_plugin] [ANSIBLE_INVENTORY_CACHE_PLUGIN];
    INVENTORY_CACHE_PLUGIN_CONNECTION Text [inventory.cache_connection] [ANSIBLE_INVENTORY_CACHE_CONNECTION];
    INVENTORY_CACHE_PLUGIN_PREFIX Text [inventory.cache_prefix] [ANSIBLE_INVENTORY_CACHE_PLUGIN_PREFIX];
    INVENTORY_CACHE_TIMEOUT Text [inventory.cache_timeout] [ANSIBLE_INVENTORY_CACHE_TIMEOUT];

    // These are for parts of Ansible that do not run here, or for warnings that we do not give.
    ACTION_WARNINGS Switch [defaults.action_warnings] [ANSIBLE_ACTION_WARNINGS] is Harmless;
    AGNOSTIC_BECOME_PROMPT Switch [privilege_escalation.agnostic_become_prompt] [ANSIBLE_AGNOSTIC_BECOME_PROMPT]
        is Harmless;
    ANSIBLE_CONNECTION_PATH Path [persistent_connection.ansible_connection_path] [ANSIBLE_CONNECTION_PATH] is Harmless;
    ANSIBLE_COW_ACCEPTLIST List [defaults.cowsay_enabled_stencils] [ANSIBLE_COW_ACCEPTLIST] is Harmless;
    ANSIBLE_COW_PATH Text [defaults.cowpath] [ANSIBLE_COW_PATH] is Harmless;
    ANSIBLE_COW_SELECTION Text [defaults.cow_selection] [ANSIBLE_COW_SELECTION] is Harmless;
    ANSIBLE_NOCOWS Switch [defaults.nocows] [ANSIBLE_NOCOWS] is Harmless;
    BECOME_PLUGIN_PATH Paths(':') [defaults.become_plugins] [ANSIBLE_BECOME_PLUGINS] is Harmless;
    COLOR_CONSOLE_PROMPT Text [colors.console_prompt] [ANSIBLE_COLOR_CONSOLE_PROMPT] is Harmless;
    COLOR_DEBUG Text [colors.debug] [ANSIBLE_COLOR_DEBUG] is Harmless;
    COLOR_DEPRECATE Text [colors.deprecate] [ANSIBLE_COLOR_DEPRECATE] is Harmless;
    COLOR_DOC_CONSTANT Text [colors.doc_constant] [ANSIBLE_COLOR_DOC_CONSTANT] is Harmless;
    COLOR_DOC_DEPRECATED Text [colors.doc_deprecated] [ANSIBLE_COLOR_DOC_DEPRECATED] is Harmless;
    COLOR_DOC_LINK Text [colors.doc_link] [ANSIBLE_COLOR_DOC_LINK] is Harmless;
    COLOR_DOC_MODULE Text [colors.doc_module] [ANSIBLE_COLOR_DOC_MODULE] is Harmless;
    COLOR_DOC_PLUGIN Text [colors.doc_plugin] [ANSIBLE_COLOR_DOC_PLUGIN] is Harmless;
    COLOR_DOC_REFERENCE Text [colors.doc_reference] [ANSIBLE_COLOR_DOC_REFERENCE] is Harmless;
    COLOR_HIGHLIGHT Text [colors.highlight] [ANSIBLE_COLOR_HIGHLIGHT] is Harmless;
    CONFIG_FILE Path [] [] is Harmless;
    CONNECTION_FACTS_MODULES Text [] [] is Harmless;
    COVERAGE_REMOTE_OUTPUT Text [] [_ANSIBLE_COVERAGE_REMOTE_OUTPUT] [_ansible_coverage_remote_output] is Harmless;
    COVERAGE_REMOTE_PATHS Text [] [_ANSIBLE_COVERAGE_REMOTE_PATH_FILTER] is Harmless;
    DEFAULT_CLICONF_PLUGIN_PATH Paths(':') [defaults.cliconf_plugins] [ANSIBLE_CLICONF_PLUGINS] is Harmless;
    DEFAULT_HTTPAPI_PLUGIN_PATH Paths(':') [defaults.httpapi_plugins] [ANSIBLE_HTTPAPI_PLUGINS] is Harmless;
    DEFAULT_INTERNAL_POLL_INTERVAL Text [defaults.internal_poll_interval] [] is Harmless;
    DEFAULT_LIBVIRT_LXC_NOSECLABEL Switch [selinux.libvirt_lxc_noseclabel] [ANSIBLE_LIBVIRT_LXC_NOSECLABEL]
        is Harmless;
    DEFAULT_LOCAL_TMP Path [defaults.local_tmp] [ANSIBLE_LOCAL_TEMP] is Harmless;
    DEFAULT_MODULE_COMPRESSION Text [defaults.module_compression] [] [ansible_module_compression] is Harmless;
    DEFAULT_NETCONF_PLUGIN_PATH Paths(':') [defaults.netconf_plugins] [ANSIBLE_NETCONF_PLUGINS] is Harmless;
    DEFAULT_STRATEGY_PLUGIN_PATH Paths(':') [defaults.strategy_plugins] [ANSIBLE_STRATEGY_PLUGINS] is Harmless;
    DEFAULT_SU Switch [defaults.su] [ANSIBLE_SU] is Harmless;
    DEFAULT_TERMINAL_PLUGIN_PATH Paths(':') [defaults.terminal_plugins] [ANSIBLE_TERMINAL_PLUGINS] is Harmless;
    DEVEL_WARNING Switch [defaults.devel_warning] [ANSIBLE_DEVEL_WARNING] is Harmless;
    DOCSITE_ROOT_URL Text [defaults.docsite_root_url] [] is Harmless;
    GALAXY_CACHE_DIR Path [galaxy.cache_dir] [ANSIBLE_GALAXY_CACHE_DIR] is Harmless;
    GALAXY_COLLECTIONS_PATH_WARNING Switch [galaxy.collections_path_warning] [ANSIBLE_GALAXY_COLLECTIONS_PATH_WARNING]
        is Harmless;
    GALAXY_COLLECTION_IMPORT_POLL_FACTOR Text [] [ANSIBLE_GALAXY_COLLECTION_IMPORT_POLL_FACTOR] is Harmless;
    GALAXY_COLLECTION_IMPORT_POLL_INTERVAL Text [] [ANSIBLE_GALAXY_COLLECTION_IMPORT_POLL_INTERVAL] is Harmless;
    GALAXY_COLLECTION_SKELETON Path [galaxy.collection_skeleton] [ANSIBLE_GALAXY_COLLECTION_SKELETON] is Harmless;
    GALAXY_COLLECTION_SKELETON_IGNORE List [galaxy.collection_skeleton_ignore]
        [ANSIBLE_GALAXY_COLLECTION_SKELETON_IGNORE] is Harmless;
    GALAXY_DISABLE_GPG_VERIFY Switch [galaxy.disable_gpg_verify] [ANSIBLE_GALAXY_DISABLE_GPG_VERIFY] is Harmless;
    GALAXY_DISPLAY_PROGRESS Switch [galaxy.display_progress] [ANSIBLE_GALAXY_DISPLAY_PROGRESS] is Harmless;
    GALAXY_GPG_KEYRING Path [galaxy.gpg_keyring] [ANSIBLE_GALAXY_GPG_KEYRING] is Harmless;
    GALAXY_IGNORE_CERTS Switch [galaxy.ignore_certs] [ANSIBLE_GALAXY_IGNORE] is Harmless;
    GALAXY_IGNORE_INVALID_SIGNATURE_STATUS_CODES List [galaxy.ignore_signature_status_codes]
        [ANSIBLE_GALAXY_IGNORE_SIGNATURE_STATUS_CODES] is Harmless;
    GALAXY_REQUIRED_VALID_SIGNATURE_COUNT Text [galaxy.required_valid_signature_count]
        [ANSIBLE_GALAXY_REQUIRED_VALID_SIGNATURE_COUNT] is Harmless;
    GALAXY_ROLE_SKELETON Path [galaxy.role_skeleton] [ANSIBLE_GALAXY_ROLE_SKELETON] is Harmless;
    GALAXY_ROLE_SKELETON_IGNORE List [galaxy.role_skeleton_ignore] [ANSIBLE_GALAXY_ROLE_SKELETON_IGNORE] is Harmless;
    GALAXY_SERVER Text [galaxy.server] [ANSIBLE_GALAXY_SERVER] is Harmless;
    GALAXY_SERVER_LIST List [galaxy.server_list] [ANSIBLE_GALAXY_SERVER_LIST] is Harmless;
    GALAXY_SERVER_TIMEOUT Integer [galaxy.server_timeout] [ANSIBLE_GALAXY_SERVER_TIMEOUT] is Harmless;
    GALAXY_TOKEN_PATH Path [galaxy.token_path] [ANSIBLE_GALAXY_TOKEN_PATH] is Harmless;
    MODULE_STRICT_UTF8_RESPONSE Switch [defaults.module_strict_utf8_response] [ANSIBLE_MODULE_STRICT_UTF8_RESPONSE]
        is Harmless;
    NETCONF_SSH_CONFIG Text [netconf_connection.ssh_config] [ANSIBLE_NETCONF_SSH_CONFIG] is Harmless;
    NETWORK_GROUP_MODULES List [defaults.network_group_modules] [ANSIBLE_NETWORK_GROUP_MODULES] is Harmless;
    PAGER Text [defaults.pager] [ANSIBLE_PAGER, PAGER] is Harmless;
    PERSISTENT_COMMAND_TIMEOUT Integer [persistent_connection.command_timeout] [ANSIBLE_PERSISTENT_COMMAND_TIMEOUT]
        is Harmless;
    PERSISTENT_CONNECT_RETRY_TIMEOUT Integer [persistent_connection.connect_retry_timeout]
        [ANSIBLE_PERSISTENT_CONNECT_RETRY_TIMEOUT] is Harmless;
    PERSISTENT_CONNECT_TIMEOUT Integer [persistent_connection.connect_timeout] [ANSIBLE_PERSISTENT_CONNECT_TIMEOUT]
        is Harmless;
    PERSISTENT_CONTROL_PATH_DIR Path [persistent_connection.control_path_dir] [ANSIBLE_PERSISTENT_CONTROL_PATH_DIR]
        is Harmless;
    SYSTEM_WARNINGS Switch [defaults.system_warnings] [ANSIBLE_SYSTEM_WARNINGS] is Harmless;
    TASK_DEBUGGER_IGNORE_ERRORS Switch [defaults.task_debugger_ignore_errors] [ANSIBLE_TASK_DEBUGGER_IGNORE_ERRORS]
        is Harmless;
    USE_PERSISTENT_CONNECTIONS Switch [defaults.use_persistent_connections] [ANSIBLE_USE_PERSISTENT_CONNECTIONS]
        is Harmless;
    WIN_ASYNC_STARTUP_TIMEOUT Integer [defaults.win_async_startup_timeout] [ANSIBLE_WIN_ASYNC_STARTUP_TIMEOUT]
        [ansible_win_async_startup_timeout] is Harmless;
    WORKER_SHUTDOWN_POLL_COUNT Integer [] [ANSIBLE_WORKER_SHUTDOWN_POLL_COUNT] is Harmless;
    WORKER_SHUTDOWN_POLL_DELAY Text [] [ANSIBLE_WORKER_SHUTDOWN_POLL_DELAY] is Harmless;
}
