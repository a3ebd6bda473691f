[
 {
  "hosts": "all",
  "gather_facts": false,
  "tasks": [
   {
    "debug": {
     "msg": "{{ item }}"
    },
    "loop": [
     1,
     2
    ],
    "loop_control": {
     "label": "{{ missing }}"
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
  ]
 }
]
