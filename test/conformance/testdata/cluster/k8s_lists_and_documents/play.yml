- name: Definitions come as text, documents, lists and List kinds
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make a namespace for this run
      k8s: {kind: Namespace, generate_name: conf-}
      register: made_ns
    - set_fact:
        ns: "{{ made_ns.result.metadata.name }}"
    - k8s:
        namespace: "{{ ns }}"
        definition:
          - |
            ---
            # Nothing but a comment.
            ---
            {kind: ConfigMap, metadata: {name: a}, data: {80: http}}
            ---
            {kind: ConfigMap, metadata: {name: b}}
          - {kind: ConfigMapList, items: [{metadata: {name: c}}]}
          - {kind: List, items: [{kind: Secret, metadata: {name: d}}]}
          - {}
          - {kind: ConfigMap, metadata: {generateName: e-}}
      register: many
    - k8s: {definition: "# Nothing here.\n"}
      register: nothing
    - k8s: {definition: "a: [unclosed"}
      register: broken
      ignore_errors: true
    - kubernetes.core.k8s: {src: relative.yml, namespace: "{{ ns }}"}
      register: relative
    - set_fact: {r: "{{ many.result.results | map(attribute='result') }}"}
    - assert:
        that:
          - r | map(attribute='kind') | list == ['ConfigMap', 'ConfigMap', 'ConfigMap', 'Secret', 'ConfigMap']
          - r[:4] | map(attribute='metadata.name') | list == ['a', 'b', 'c', 'd'] and r[4].metadata.name is match('e-.{5}$')
          - "r[0].data == {'80': 'http'}"
          - "nothing is not changed and nothing.result == {'results': []}"
          - broken.msg is match('Failed to load resource definition')
          - relative.result.metadata.name == 'relative'
