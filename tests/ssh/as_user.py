"""A connection plugin that runs each command on this machine as another user."""

import subprocess

from ansible.plugins.connection import ConnectionBase

DOCUMENTATION = """
name: as_user
options:
  account:
    vars:
      - name: as_user_name
"""


class Connection(ConnectionBase):
    transport = "as_user"

    def _connect(self):
        return self

    def exec_command(self, cmd, in_data=None, sudoable=True):
        command = ["runuser", "-u", self.get_option("account"), "--", "sh", "-c", cmd]
        done = subprocess.run(command, input=in_data, capture_output=True, check=False)
        return done.returncode, done.stdout, done.stderr

    def put_file(self, in_path, out_path):
        with open(in_path, "rb") as content:
            self.exec_command(f"cat >'{out_path}'", content.read())

    def fetch_file(self, in_path, out_path):
        raise NotImplementedError

    def close(self):
        pass
