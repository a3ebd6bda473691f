import yaml
from ansible.parsing.yaml.dumper import AnsibleDumper


class FilterModule:
    def filters(self):
        return {"shout": lambda text: str(text).upper(), "dumped": lambda value: yaml.dump(value, Dumper=AnsibleDumper)}
