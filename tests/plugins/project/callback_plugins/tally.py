from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"

    def v2_runner_on_ok(self, result):
        print("tally:", result._host.get_name(), result._task.get_name(), result._result["msg"])

    def v2_playbook_on_stats(self, stats):
        self._display.display(f"tally: ok={stats.summarize('made')['ok']}")
