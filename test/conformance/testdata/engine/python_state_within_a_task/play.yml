- name: A plugin's state lasts for one task
  hosts: localhost
  gather_facts: false
  vars: {word: a}  # Jinja would call a filter of a constant as it compiles
  tasks:
    - set_fact: {items: "{{ items | default([]) + [word | count] }}"}
      loop: [a, b, c]
    - set_fact: {after_when: "{{ word | count }} {{ word | count }}"}
      when: word | count == 1
    - ping:
      register: retried
      until: word | count == 3
      delay: 0
    - set_fact: {nested: "{{ word | count }} {{ lookup('expand', 'word | count') }} {{ word | count }}"}
    - assert:
        that:
          - items == [1, 2, 3]
          - after_when == '2 3'
          - retried.attempts == 3
          - nested == '1 2 3' or ansible_version.minor > 18  # where a plugin's own text is no template
