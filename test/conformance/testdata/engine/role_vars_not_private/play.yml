- name: To switch private_role_vars off makes include_role public, unless it says otherwise
  hosts: localhost
  gather_facts: false
  tasks:
    - include_role: {name: shared}
    - include_role: {name: kept, public: false}
    - assert: {that: [shared is defined, kept is undefined]}
