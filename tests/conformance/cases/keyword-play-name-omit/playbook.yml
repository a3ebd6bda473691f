[
 {
  "hosts": "all",
  "gather_facts": false,
  "tasks": [
   {
    "debug": {
     "msg": "ran"
    }
   },
   {
    "debug": {
     "msg": "{{ kept is defined }} {{ a is defined }}"
    }
   }
  ],
  "handlers": [
   {
    "name": "told",
    "debug": {
     "msg": "ran"
    }
   }
  ],
  "name": "{{ omit }}"
 }
]
