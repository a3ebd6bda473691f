- hosts: nodes
  gather_facts: false
  vars:
    options: {a: {}, b: {}, c: {type: bool}, d: {default: x}}
  tasks:
    - validate_argument_spec:
        argument_spec: {top: "{{ {'type': 'dict', 'options': options} | combine(item.0) }}"}
        provided_arguments: {top: "{{ item.1 }}"}
      register: checked
      failed_when: false
      loop:
        - [{mutually_exclusive: [[a, b], [a, d]]}, {a: 1, b: 2}]
        - [{mutually_exclusive: [a, b]}, {a: 1, b: 2}]
        - [{required_together: [[a, b]]}, {a: 1}]
        - [{required_together: [[a, d]]}, {a: 1}]
        - [{required_one_of: [[a, b]]}, {}]
        - [{required_if: [[c, true, [a, b]]]}, {c: "yes", a: 1}]
        - [{required_if: [[c, true, [a, b], true]]}, {c: true}]
        - [{required_if: [[c, true, [a, b], true]]}, {c: true, b: 1}]
        - [{required_by: {a: [b, c]}}, {a: 1, c: null}]
        - [{required_by: {a: b}}, {a: null}]
        - [{apply_defaults: true, required_one_of: [[a]]}, {}]
        - [{options: {a: {type: int, default: 1}}}, {a: null}]
        - [{options: {a: {type: list, default: []}}}, {a: null}]
        - [{options: {a: {type: str, default: x}}}, {a: null}]
        - [{options: {a: {type: str, required: true}}}, {a: null}]
        - [{options: {a: {choices: [low]}}}, {a: null}]
        - [{options: {a: {choices: ["yes", "no"]}}}, {a: true}]
        - [{options: {a: {choices: ["yes", "no"]}}}, {a: "on"}]
        - [{options: {a: {type: raw, choices: [1, 2]}}}, {a: [1, 3]}]
        - [{options: {a: {required: true, default: x}}}, {a: 1}]
    - debug: {msg: "{{ checked.results | map(attribute='argument_errors', default=[]) | map('length') | list }}"}
    - debug: {msg: "{{ checked.results[:11] | map(attribute='argument_errors', default=[]) | list }}"}
