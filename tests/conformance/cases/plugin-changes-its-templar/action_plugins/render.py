import os

from ansible import template
from ansible.plugins.action import ActionBase

trusted = getattr(template, "trust_as_template", str)


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        templar, how = self._templar, self._task.args["how"]
        parts = [os.path.join(self._loader.get_basedir(), "parts")]
        text, context = "{{ who }}", {}
        if how == "search path":
            templar.environment.loader.searchpath, text = parts, "a {% include 'part.j2' %}"
        elif how == "search path for a while":
            context, text = {"searchpath": parts}, "a {%- include 'part.j2' %}"
        elif how == "delimiters for a while":
            context, text = {"variable_start_string": "[[", "variable_end_string": "]]"}, "[[ who ]] (( who ))"
        elif how == "setting":
            templar.environment.trim_blocks, text = False, "a{% if true %}\nb{% endif %}"
        elif how == "global":
            templar.environment.globals["shout"], text = str.upper, "{{ shout(who) | default('none') }}"
        elif how == "filter":
            templar.environment.filters["shout"], text = str.upper, "{{ who | shout }}"
        with templar.set_temporary_context(**context):
            return {"text": templar.template(trusted(text))}
