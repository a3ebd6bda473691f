"""Makes a random playbook whose every effect leaves a trace, and the faults that can be set off in it."""

# $1 is the trace's file, $2 the mode, $3 its line, $4 the name of the fault and $5 that of the gate's mark.
STEP = r"""
if [ -e "faults/$4" ]; then
    read -r fault < "faults/$4"
    rm "faults/$4"
    [ "$fault" != fail ] || exit 1
    read -r controller < controller && kill -9 "$controller"
    sleep 0.03
fi
[ "$5" = - ] || [ -e "gated/$RUN.$5" ] || echo ungated >> "state/$1"
case $2 in
    once) echo "$3" >> "state/$1" ;;
    again) echo "$3" > "state/$1" ;;
    drained) if [ -e "state/$3" ]; then echo drained > "state/$1"; else echo undrained >> "state/$1.bad"; fi ;;
    remove) rm -f state/$3 ;;
    load) cat state/$3 > "state/$1" ;;
esac
"""
GATE = r"""
IFS=,
for host in $UNDERSTUDY_BATCH; do
    if [ -e "faults/gate.$1.$host" ]; then rm "faults/gate.$1.$host"; exit 1; fi
done
for host in $UNDERSTUDY_BATCH; do : > "gated/$RUN.$1.$host"; done
"""
ME = "{{ inventory_hostname }}"


class Generator:
    def __init__(self, random, has_rules):
        self.random = random
        self.hosts = [f"h{number}" for number in range(1, random.randint(2, 4) + 1)]
        self.files = {"step": STEP, "gate": GATE}
        self.rules = []
        # Each fault's name, and whether it may be a failure as well as a kill.
        self.faults = {}
        self.count = 0
        self.plays = [self.play(f"p{number}", has_rules) for number in range(random.randint(1, 2))]

    def chance(self, probability):
        return self.random.random() < probability

    def play(self, name, has_rules):
        self.play_name, self.is_gated, self.notifiers = name, False, 0
        play = {"name": name, "hosts": "all", "gather_facts": False}
        if self.chance(0.5):
            play["serial"] = self.random.choice([1, 2, [1, 2]])
        if self.chance(0.2):
            play["any_errors_fatal"] = True
        elif self.chance(0.2):
            play["max_fail_percentage"] = self.random.choice([0, 40])
        if has_rules and self.chance(0.5):
            rule = {"name": name}
            if self.chance(0.6):
                rule["window"] = self.random.randint(1, 3)
            if self.chance(0.7):
                rule["gate"], self.is_gated = f"sh gate {name}", True
                self.faults.update({f"gate.{name}.{host}": "gate" for host in self.hosts})
            self.rules.append(rule)
        play["tasks"] = self.tasks(f"{name}_", "once", 2, self.random.randint(2, 4))
        if self.notifiers:
            play["handlers"] = [self.step("load", f"{ME}.{name}.loaded", "load", f"{ME}.{name}_*.conf")]
        return play

    def step(self, name, trace, mode, line, may_fail=True, item=""):
        key = f"{self.play_name}.{name}"
        for host in self.hosts:
            self.faults[f"{key}.{host}{'.' + self.random.choice(self.hosts) if item else ''}"] = may_fail
        mark = f"{self.play_name}.{ME}" if self.is_gated and not trace.startswith("batch") else "-"
        return {
            "name": name,
            "command": f"sh step {trace} {mode} {line} {{{{ '{key}.' ~ inventory_hostname }}}}{item} {mark}",
        }

    def tasks(self, prefix, mode, depth, count):
        """In `once` mode an effect must happen once. In `again` mode a block that starts over may repeat it."""
        kinds = [self.plain, self.loop, self.notifying, self.delegated, self.for_batch, self.random_value, self.guarded]
        kinds += [self.rolled_back, self.drained, self.included, self.rescued] * (depth > 0)
        made = []
        for _ in range(count):
            self.count += 1
            made += self.random.choice(kinds)(f"{prefix}{self.count}_", mode, depth - 1)
        return made

    def plain(self, name, mode, depth):
        return [self.step(name, f"{ME}.{name}", mode, "x")]

    def loop(self, name, mode, depth):
        step = self.step(name, f"{ME}.{name}{{{{ item }}}}", mode, "x", item=".{{ item }}")
        return [{**step, "loop": "{{ ansible_play_hosts }}"}]

    def notifying(self, name, mode, depth):
        self.notifiers += 1
        task = {"name": name, "copy": {"dest": f"state/{ME}.{name}.conf", "content": name + "\n"}, "notify": "load"}
        return [task] + [{"meta": "flush_handlers"}] * (name.count("_") == 2 and self.chance(0.4))

    def delegated(self, name, mode, depth):
        return [{**self.plain(name, mode, depth)[0], "delegate_to": self.random.choice(self.hosts)}]

    def for_batch(self, name, mode, depth):
        step = self.step(name, f"batch.{name}", "once" if name.count("_") == 2 else "again", "x")
        step["command"] = step["command"].replace("{{ '" + f"{self.play_name}.{name}.' ~ inventory_hostname }}}}", name)
        self.faults[name] = True
        return [{**step, "run_once": True}]

    def random_value(self, name, mode, depth):
        value = self.random.choice(["{{ 999999999 | random }}", "{{ lookup('password', '/dev/null chars=digits') }}"])
        choose = {"name": f"choose {name}", "set_fact": {name: "token" + value}, "run_once": self.chance(0.6)}
        return [choose] + [self.step(name + use, f"{ME}.{name}{use}", mode, f"{{{{ {name} }}}}") for use in "ab"]

    def guarded(self, name, mode, depth):
        guard = f"('state/' ~ inventory_hostname ~ '.{name}') is not exists"
        first = {**self.plain(name, mode, depth)[0], "when": guard, "register": name}
        return [first, {**self.plain(name + "then", mode, depth)[0], "when": f"{name} is changed"}]

    def rolled_back(self, name, mode, depth):
        undo = self.step(name + "undo", "-", "remove", f"{ME}.{name}*", may_fail=False)
        return [{"block": self.tasks(name, mode, depth, 2), "rescue": [undo, {"fail": {}}]}]

    def drained(self, name, mode, depth):
        mark = f"{ME}.{name}drain"
        body = [self.step(name + "drain", mark, "again", "x"), *self.tasks(name, "again", depth, 1)]
        body.append(self.step(name + "restart", f"{ME}.{name}restart", "drained", mark))
        return [{"block": body, "always": [self.step(name + "undrain", "-", "remove", mark, may_fail=False)]}]

    def included(self, name, mode, depth):
        self.files[f"{name}.yml"] = self.tasks(name, mode, depth, 2)
        tasks = [{"name": f"include {name}", "include_tasks": f"{name}.yml"}]
        if self.chance(0.5):
            step = self.step(name + "each", f"{ME}.{name}{{{{ peer }}}}", mode, "x", item=".{{ peer }}")
            self.files[f"{name}each.yml"] = [step]
            looping = {"loop": "{{ ansible_play_hosts }}", "loop_control": {"loop_var": "peer"}}
            tasks.append({"name": f"include {name}each", "include_tasks": f"{name}each.yml", **looping})
        return tasks

    def rescued(self, name, mode, depth):
        """A failure that every run has, and gets over. If the rescue itself fails, the block starts over."""
        body = [self.step(name + "try", f"{ME}.{name}try", "again", "x", may_fail=False), {"command": "false"}]
        return [{"block": body, "rescue": [self.step(name + "else", f"{ME}.{name}else", mode, "x")]}]
