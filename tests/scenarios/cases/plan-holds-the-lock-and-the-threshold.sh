# `--plan` notices a run that has lost a safeguard or a play of the plan.
hosts 2
first='- {name: Up, hosts: web, gather_facts: false, max_fail_percentage: "{{ most }}", tasks: [{shell: echo up >>log}]}'
printf '%s\n' "$first" '- {name: Verify, hosts: web, gather_facts: false, tasks: []}' >site.yml
printf 'version: 1\nlock: scenario\n' >rollout.yml
"$UNDERSTUDY" plan -i hosts site.yml -e most=0 --json --rollout rollout.yml >locked.json
"$UNDERSTUDY" plan -i hosts site.yml -e most=0 --json >plan.json
play -e most=0 --plan locked.json
exits 2
says "the plan has the lock 'scenario'"
play -e most=100 --plan plan.json
exits 2
says 'another max_fail_percentage'
effects_are ''
play -e most=0 --plan plan.json
exits 0
! warns 'The plan has' || fail "a run that follows its plan is warned"
echo "$first" >site.yml
play -e most=0 --plan plan.json
says 'plays that this run has not: Verify'
