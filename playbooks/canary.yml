# Rules for --rollout: one worker first, then a yes, then the others by halves.
version: 1
plays:
  - name: Upgrade the workers
    serial: [1, 50%]
    approve: first
    gate: test ! -e cluster/alarm
    bake: 2s
