[
 {
  "hosts": "all",
  "gather_facts": false,
  "tasks": [
   {
    "debug": {
     "msg": "ran"
    },
    "become_user": "{{ missing }}"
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
