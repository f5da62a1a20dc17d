- name: append_hash names a ConfigMap or a Secret after its contents
  hosts: localhost
  gather_facts: false
  vars:
    settings: {kind: ConfigMap, metadata: {name: settings}, data: {b: "2", a: <é>}}
  tasks:
    - name: Make a namespace for this run
      k8s: {kind: Namespace, generate_name: conf-}
      register: made_ns
    - set_fact:
        ns: "{{ made_ns.result.metadata.name }}"
    - k8s:
        namespace: "{{ ns }}"
        append_hash: true
        definition:
          - "{{ settings }}"
          - "{{ settings }}"
          - {kind: Secret, metadata: {name: key}, type: Opaque, data: {k: dg==}}
          - {kind: ConfigMap, metadata: {generateName: made}}
          - {kind: ServiceAccount, metadata: {name: plain}}
      register: made
    - set_fact: {names: "{{ made.result.results | map(attribute='result.metadata.name') }}"}
    - assert:
        that:
          - names[0] == 'settings-m8554tcmtg' and names[1] == names[0] and not made.result.results[1].changed
          - names[0] == settings | kubernetes.core.k8s_config_resource_name
          - names[2] == 'key-kcg527t2gk'
          - names[3] is match('made-ht5hdkfffg.{5}$')
          - names[4] == 'plain'
