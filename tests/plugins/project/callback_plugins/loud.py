from ansible.plugins.callback import default

DOCUMENTATION = """
name: loud
extends_documentation_fragment: [default_callback]
"""


class CallbackModule(default.CallbackModule):
    CALLBACK_NAME = "loud"

    def v2_playbook_on_play_start(self, play):
        super().v2_playbook_on_play_start(play)
        self._display.display("LOUD")
