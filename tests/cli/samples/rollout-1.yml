version: 1
lock: sample
plays:
  - name: "Upgrade *"
    serial: [1, 50%]
    approve: first
    gate: {command: "true", retries: 2, delay: 1s, timeout: 1m}
    bake: 5m
    on_abort: undo.yml
  - {name: "Restart *", window: 50%, failure_domain: rack, gate: "true"}
