- hosts: localhost
  gather_facts: false
  tasks:
    - {adjust: {set: {check_mode: true, diff: true}}, register: result}
    - debug: var=result.mode
    - {adjust: {set: {check_mode: false}}, check_mode: true, register: result}
    - debug: var=result.mode
    - {adjust: {more: MORE}, environment: {OWN: "{{ 'own' }}"}, register: result}
    - debug: var=result.env
    - {adjust: {set: {environment: []}}, environment: {OWN: own}, register: result}
    - debug: var=result.env
    - adjust: {read: [name, ignore_errors, run_once, delegate_facts, tags, when, changed_when, retries, throttle]}
      ignore_errors: "{{ 1 == 1 }}"
      run_once: true
      tags: [one]
      when: 1 < 2
      changed_when: 2 < 1
      register: result
    - debug: var=result.seen
    - {adjust: {}, async: 20, poll: 1, register: result}
    - debug: var=result.mode
