plugin: constructed
compose: {same: slot, sum: slot + 1, list: "[slot]", flag: slot > 1, nothing: none, half: slot / 2}
keyed_groups: [{key: slot + 1, prefix: next}]
