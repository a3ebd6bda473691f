from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.connection import local


class Connection(local.Connection):
    def put_file(self, in_path, out_path):
        raise AnsibleConnectionFailure("the line dropped")
