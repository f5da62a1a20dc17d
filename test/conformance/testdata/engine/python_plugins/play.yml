- name: Python plugins beside the playbook, in roles and in a collection
  hosts: localhost
  gather_facts: false
  vars: {newer: "{{ ansible_version.minor > 18 }}", size: 3}
  roles: [old]
  tasks:
    - include_role: {name: "{{ 'new' }}"}
    - debug: {msg: "{{ 1 | refuse }}"}
      register: refused
      ignore_errors: true
    - debug: {msg: "{{ never_set | doubled }}"}
      register: missing
      ignore_errors: true
    - debug: {msg: "{{ item }}"}
      with_acme.tools.backwards: [a, b]
      register: looped
    - debug: {msg: "{{ 'x' | as_number }}"}
      register: caused
      ignore_errors: true
    - assert:
        that:
          - "'10.1.0.0/30' | as_network | string == '10.1.0.0/30' and caused.msg is search('no number. invalid literal')"
          - "'A' | acme.tools.deep.whisper == 'a' and query('based', [1], 2) == [playbook_dir, 1, 2]"
          - "(1 | describe([true, none], {2: 'é'}, key=(1.5,))) == \"[(1, [True, None], {2: 'é'}), {'key': (1.5,)}]\""
          - (0 | assorted)[1] | list == [2, 3] and (0 | assorted).big == 2 ** 70 and (0 | assorted).day.month == 2
          - "'a' | chatty == 'a' and [1, 2] | map('doubled') | list == [2, 4]"
          - "'abc' is longer_than 2 and ['a', 'abc'] | select('longer_than', 1) | list == ['abc']"
          - "'/a/b' | basename == 'hidden by the project' and '/a/b' | ansible.builtin.basename == 'b'"
          - old == 'x via old' and new == 'x via new' and 'y' | from_new == 'y via new'
          - "newer or query('nearby', 'note.txt', mode=1)[1:] == [3, false, '6', {'mode': 1}]"
          - "'6 * 7' in query('nearby', 'note.txt')[0]"
          - "'a' | acme.tools.shout == 'A!' and looped.results | map(attribute='item') | list == ['b', 'a']"
          - refused is failed and 'not a quantity' in refused.msg
          - missing is failed and 'never_set' in missing.msg
