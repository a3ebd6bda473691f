import uuid

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"

    def v2_playbook_on_play_start(self, play):
        manager = play.get_variable_manager()
        uuid.UUID(play._uuid)
        print("SEEN", manager.get_vars(play=play)["vars"]["colour"], manager.extra_vars["size"])
