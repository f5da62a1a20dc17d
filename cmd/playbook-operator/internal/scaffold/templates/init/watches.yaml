---
# Which playbook or role runs for which kind. `playbook-operator create api` adds to this list.
