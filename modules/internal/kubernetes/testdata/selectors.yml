- name: A selector that the server refuses does not read as "nothing matches"
  hosts: localhost
  gather_facts: false
  tasks:
    - k8s_info: "{{ {'kind': 'ConfigMap', 'namespace': ns} | combine(item) }}"
      loop:
        - {field_selectors: [data.only=x]}
        - {label_selectors: ["not a selector"]}
        - {label_selectors: ["image!=example.com/app:1"]}
        - {label_selectors: ["app=web tier=db"]}
        - {label_selectors: [app=web, "image=example.com/app:1"]}
      register: reads
      ignore_errors: true
    - assert: {that: "reads.results | map(attribute='failed') | list == [true, true, true, true, false]"}
