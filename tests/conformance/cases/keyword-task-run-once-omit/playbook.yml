[
 {
  "hosts": "all",
  "gather_facts": false,
  "tasks": [
   {
    "debug": {
     "msg": "ran"
    },
    "run_once": "{{ omit }}"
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
  ]
 }
]
