# A native module leaves to the installed collection what it does not know, and without one says what to install.
export UNDERSTUDY_PYTHON=/no/python ANSIBLE_COLLECTIONS_PATH=$HERE/collections
hosts 1
task() { echo "- {hosts: web, gather_facts: false, tasks: [ini_file: {path: $HERE/a.ini, option: a, value: 1, $1}]}" >site.yml; play; }
task 'section_has_values: [{option: b}]'
exits 2
says 'section_has_values.*collection install community.general'
task 'newer: true'
exits 2
says 'Unsupported parameters.*newer'

general=collections/ansible_collections/community/general
mkdir -p $general/plugins/modules
echo '{"collection_info": {"version": "14.9.0"}}' >$general/MANIFEST.json
printf '#!/bin/sh\necho collection >>%s/log; echo {}\n' "$HERE" >$general/plugins/modules/ini_file.sh
task 'newer: true'
exits 0
effects_are collection
[[ ! -e a.ini ]] || fail "the native module ran too"
task 'create: true'
effects_are collection
grep -qx 'a = 1' a.ini || fail "the native module did not run"
