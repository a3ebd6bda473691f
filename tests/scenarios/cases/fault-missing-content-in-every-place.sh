hosts 1
mkdir -p roles/web/{tasks,defaults,templates}
echo '- template: {src: page.j2, dest: page}' >roles/web/tasks/main.yml
echo 'unused: "{{ 1 | in.defaults.filter }}"' >roles/web/defaults/main.yml
echo '{{ lookup("in.template.lookup") }}' >roles/web/templates/page.j2
cat >site.yml <<'YAML'
- hosts: web
  gather_facts: false
  tasks:
    - shell: echo touched >>$HERE/log
    - {debug: , when: 1 is in.condition.test}
    - include_role: {name: web}
YAML
for command in plan --syntax-check; do
  u $command -i hosts site.yml
  for collection in in.defaults in.template in.condition; do says "collection install $collection"; done
done
"$UNDERSTUDY" -i hosts site.yml >both 2>&1 || true
sed '/^PLAY/q' both | grep -q in.condition || fail "no warning before the play"
echo '- {hosts: web, tasks: [{debconf: {name: a}, when: false}]}' >site.yml
UNDERSTUDY_PYTHON=/nowhere play --syntax-check
says "module 'debconf' needs Ansible's Python library"
echo '- {hosts: web, tasks: [first.missing.module: , second.missing.module: ]}' >site.yml
UNDERSTUDY_PYTHON=/nowhere u plan -i hosts site.yml
says 'collection install first.missing.* install second.missing'
play --syntax-check
exits 4
says "module 'second.missing.module' was not found"
