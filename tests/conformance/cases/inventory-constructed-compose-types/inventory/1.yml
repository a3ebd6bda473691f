all: {hosts: {n1: {ansible_connection: local, slot: 3}}}
