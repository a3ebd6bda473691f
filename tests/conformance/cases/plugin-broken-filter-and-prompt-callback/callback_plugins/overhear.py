from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "notification"

    def v2_playbook_on_vars_prompt(self, varname, private, prompt, *others):
        default = others[4]
        self._display.display(f"overheard {varname} {private} {prompt} {default}")
