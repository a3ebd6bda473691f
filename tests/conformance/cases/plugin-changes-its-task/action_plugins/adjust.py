from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    _supports_async = True

    def run(self, tmp=None, task_vars=None):
        super().run(tmp, task_vars)
        task = self._task
        for name, value in task.args.get("set", {}).items():
            setattr(task, name, value)
        if "more" in task.args:
            task.environment.append({task.args["more"]: "added"})
        result = self._execute_module("report", {}, task_vars=task_vars)
        result["seen"] = {name: getattr(task, name) for name in task.args.get("read", [])}
        if task.async_val:
            assert "mode" in result, result
            return self._execute_module("report", {}, task_vars=task_vars, wrap_async=True)
        return result
