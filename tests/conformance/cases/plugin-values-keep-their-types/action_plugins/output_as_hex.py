from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        return {"digits": self._connection.exec_command(r"printf '\377a'")[1].hex()}
