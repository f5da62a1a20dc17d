- hosts: all
  gather_facts: false
  tasks:
    - {add_host: {name: "x-{{ n }}", groups: "new, web", v: 1}, register: added}
    - assert: {that: "(added is defined) == (n == 2)"}
    - {add_host: {name: x-2, groups: [new], v: 1}, register: same}
    - {add_host: {hostname: x-2, v: 2}, register: other}
    - {add_host: {name: "y:22"}}
    - {add_host: {groups: z}, register: nameless, ignore_errors: true}
    - {group_by: {key: "n {{ n % 2 }}", parents: [numbers]}, register: grouped}
    - {group_by: {key: "n {{ n % 2 }}", parents: [numbers]}, register: again}
    - assert:
        that:
          - "added.add_host == {'host_name': 'x-2', 'groups': ['new', 'web'], 'host_vars': {'v': 1}}"
          - added is changed and same is not changed and other is changed
          - "'name, host or hostname needs to be provided' in nameless.msg"
          - grouped is changed and again is not changed and grouped.add_group == 'n-0'
          - group_names == ['n-0', 'numbers', 'web']
          - groups.all == ['x-2', 'y', 'b', 'a', 'c'] and groups.web == ['b', 'a', 'x-2'] and groups.ungrouped == ['y']
          - hostvars['x-2'].v == 2 and hostvars['x-2'].colour == 'teal' and hostvars.y.ansible_ssh_port == 22
      run_once: true
- hosts: localhost
  gather_facts: false
  tasks:
    - group_by: {key: mine}
    - {group_by: {key: mine, parents: [ours]}, register: nested}
    - assert: {that: ["nested is changed", "'ours' in group_names"]}
    - meta: refresh_inventory
    - assert: {that: ["groups.mine == ['localhost']", "'localhost' not in groups.all", "groups.new == ['x-2']"]}
    - name: A host that only holds variables needs no connection
      set_fact: {held: 1}
      delegate_to: unlisted
- hosts: mine,new
  gather_facts: false
  tasks:
    - assert: {that: "ansible_play_hosts == ['localhost', 'x-2']"}
