from ansible.plugins.connection import ConnectionBase

DOCUMENTATION = """
name: console
short_description: A device that knows two commands
options:
  pin:
    description: What unlocks it
    vars:
    - name: ansible_password
"""


class Connection(ConnectionBase):
    transport = "console"

    def _connect(self):
        return self

    def exec_command(self, cmd, in_data=None, sudoable=True):
        if cmd == "show version":
            return 0, b"1.2\n", b""
        if "show users" in cmd:
            return 0, self.become.get_option("become_user").encode(), b""
        return 3, b"", b"no such command"

    def put_file(self, in_path, out_path):
        raise NotImplementedError

    fetch_file = put_file

    def close(self):
        pass
