- name: Selectors filter definitions and choose what to delete
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make a namespace for this run
      k8s: {kind: Namespace, generate_name: conf-}
      register: made_ns
    - set_fact:
        ns: "{{ made_ns.result.metadata.name }}"
    - k8s:
        kind: ConfigMap
        namespace: "{{ ns }}"
        label_selectors: ["tier in (web, db)", "!skip"]
        definition:
          - metadata: {name: a, labels: {tier: web}}
          - metadata: {name: b, labels: {tier: web}}
          - metadata: {name: c, labels: {tier: db}}
          - metadata: {name: d, labels: {tier: db}}
          - metadata: {name: e, labels: {tier: db}}
          - metadata: {name: skipped, labels: {tier: db, skip: x}}
          - metadata: {name: bare}
      register: made
    - k8s: {state: absent, kind: ConfigMap, namespace: "{{ ns }}"}
      register: unnamed
    - k8s: {state: absent, kind: ConfigMap, namespace: "{{ ns }}", label_selectors: [tier=web], wait: true}
      register: selected
    - k8s: {state: absent, kind: ConfigMap, namespace: "{{ ns }}", name: c, delete_options: {preconditions: {uid: other}}}
      register: guarded
      ignore_errors: true
    - k8s:
        state: absent
        kind: ConfigMap
        namespace: "{{ ns }}"
        name: c
        delete_options: {propagationPolicy: Orphan, gracePeriodSeconds: 0}
        wait: true
        wait_timeout: 0
      register: lingering
      ignore_errors: true
    - k8s: {state: absent, kind: ConfigMap, namespace: "{{ ns }}", delete_all: true}
      register: everything
    - assert:
        that:
          - made.result.results | map(attribute='changed') | list == [true] * 5 + [false] * 2
          - made.result.results[6].msg == "resource 'kind=ConfigMap,name=bare,namespace=" ~ ns ~ "' filtered by label_selectors."
          - unnamed is not changed and unnamed.result == {}
          - selected is changed and selected.result | map(attribute='details.name') | list == ['a', 'b'] and selected.duration == 0
          - guarded is failed and guarded.reason == 'Conflict' and guarded.msg is match('Failed to delete object')
          - lingering is failed and lingering is changed and lingering.result.metadata.finalizers == ['orphan']
          - "lingering.msg == '\"ConfigMap\" \"c\": Timed out waiting on resource'"
          - everything.result.results | map(attribute='method') | list == ['delete'] * 3
          - query('k8s', kind='ConfigMap', namespace=ns) | map(attribute='metadata.name') | list == ['c']
