#!/usr/bin/python
import os

from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule({}, supports_check_mode=True)
module.exit_json(mode=[module.check_mode, module._diff], env=[os.environ.get(name) for name in ("OWN", "MORE")])
