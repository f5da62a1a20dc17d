- name: Tags pass through imports and stop at includes
  hosts: localhost
  gather_facts: false
  vars: {computed: [wanted]}
  handlers:
    - name: note
      set_fact: {trail: "{{ trail | default([]) + ['handler'] }}"}
      tags: dropped
  roles:
    - {role: tool, tags: other}
  tasks:
    - set_fact: {trail: "{{ trail | default([]) + [[ansible_run_tags | sort, ansible_skip_tags]] }}"}
      changed_when: true
      notify: note
    - set_fact: {trail: "{{ trail | default([]) + ['other'] }}"}
      tags: other
    - set_fact: {trail: "{{ trail | default([]) + ['comma'] }}"}
      tags: other, wanted
    - set_fact: {trail: "{{ trail | default([]) + ['computed'] }}"}
      tags: "{{ computed }}"
    - set_fact: {trail: "{{ trail | default([]) + ['never, but wanted'] }}"}
      tags: [never, wanted]
    - set_fact: {trail: "{{ trail | default([]) + ['always, but dropped'] }}"}
      tags: [always, dropped]
    - import_tasks: mixed.yml
      tags: wanted
    - include_tasks: mixed.yml
      tags: wanted
    - include_tasks: mixed.yml
      tags: other
    - include_tasks: {file: mixed.yml, apply: {tags: wanted}}
    - tags: wanted
      block:
        - include_tasks: mixed.yml
    - meta: end_play
      tags: other
  post_tasks:
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        want:
          - "role wanted"
          - [[untagged, wanted], [dropped]]
          - "comma"
          - "computed"
          - "never, but wanted"
          - "mixed plain"
          - "mixed other"
          - "mixed plain"
          - "mixed plain"
          - "mixed other"
          - "mixed plain"
          - "mixed other"
          - "handler"
