- name: inventory_hostnames reads host patterns
  hosts: localhost
  gather_facts: false
  tasks:
    - assert:
        that:
          - query('inventory_hostnames', 'all') == ['w1', 'w2', 'd1']
          - query('inventory_hostnames', 'web:db') == ['w1', 'w2', 'd1']
          - query('inventory_hostnames', 'all:!web') == ['d1']
          - query('inventory_hostnames', 'web:&odd') == ['w1']
          - query('inventory_hostnames', 'w*') == ['w1', 'w2']
          - query('inventory_hostnames', '~[dw]1') == ['w1', 'd1']
          - query('inventory_hostnames', 'web[0]') == ['w1']
          - query('inventory_hostnames', 'web[-1]') == ['w2']
          - query('inventory_hostnames', 'all[1:]') == ['w2', 'd1']
          - query('inventory_hostnames', 'db,w2') == ['d1', 'w2']
