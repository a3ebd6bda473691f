from ansible.plugins.vars import BaseVarsPlugin


class VarsModule(BaseVarsPlugin):
    def get_vars(self, loader, path, entities):
        return {"colour": "red"} if "things" in [entity.name for entity in entities] else {}
