write() {
  hosts "$1"
  seq -f 'h%g,a,b,c,d,e,f,g' "$1" >racks.csv
  cat >site.yml <<'YAML'
- hosts: web
  gather_facts: false
  tasks: [{assert: {that: "lookup('csvfile', inventory_hostname, file='racks.csv', delimiter=',') == 'a'", quiet: true}}]
YAML
}
grows_linearly 200
