- name: Definitions come from URLs and templates, and their text stays text
  hosts: localhost
  gather_facts: false
  vars:
    braces: !unsafe "{{ 6 * 7 }}"
  tasks:
    - k8s: {src: "{{ url }}/remote.yml", namespace: "{{ ns }}"}
      register: fetched
    - k8s:
        namespace: "{{ ns }}"
        template: {path: options.yml.j2, block_start_string: "<%", block_end_string: "%>", lstrip_blocks: true}
      register: rendered
    - k8s:
        namespace: "{{ ns }}"
        definition: |
          kind: ConfigMap
          metadata: {name: braces}
          data: {text: "{{ braces }}"}
      register: tainted
    - k8s: "{{ item.0 }}"
      loop:
        - [{src: "{{ url }}/absent.yml"}, "404"]
        - [{src: absent.yml}, absent.yml]
        - [{definition: [[1]]}, "got list, want a dict"]
        - [{definition: {kind: ConfigMap, metadata: x}}, "metadata: got str"]
        - [{definition: {metadata: {name: x}}}, no kind is given]
        - [{template: {variable_start_string: "[["}}, path]
        - [{template: 1}, "got int, want a path or a dict"]
        - [{kind: Namespace, name: x, label_selectors: [a b c]}, label_selectors]
      register: bad
      failed_when: item.1 not in bad.msg
    - assert:
        that:
          - fetched.result.metadata.name == 'fetched'
          - "rendered.result.data == {'kept': ns}"
          - tainted.result.data.text == braces and braces | length == 11
