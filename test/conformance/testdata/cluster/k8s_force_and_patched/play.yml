- name: force replaces an object, and patched never creates one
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
        force: true
        definition:
          - {metadata: {name: one, labels: {tier: web}}, data: {a: "1", b: "2"}}
          - {metadata: {name: one}, data: {a: "1"}}
          - {metadata: {name: one}, data: {a: "1"}}
      register: forced
    - k8s:
        kind: ConfigMap
        namespace: "{{ ns }}"
        state: patched
        definition:
          - {metadata: {name: one}, data: {c: "3"}}
          - {metadata: {name: absent}, data: {c: "3"}}
      register: patched
      diff: true
    - k8s: {kind: ConfigMap, name: nowhere}
      register: no_namespace
      ignore_errors: true
    - set_fact: {f: "{{ forced.result.results }}", p: "{{ patched.result.results }}"}
    - assert:
        that:
          - f | map(attribute='method') | list == ['create', 'replace', 'replace']
          - f | map(attribute='changed') | list == [true, true, false]
          - "f[1].result.data == {'a': '1'} and 'labels' not in f[1].result.metadata"
          - "p[0].method == 'update' and p[0].result.data == {'a': '1', 'c': '3'}"
          - "p[0].diff.before.data == {} and p[0].diff.after.data == {'c': '3'} and 'kind' not in p[0].diff.after"
          - p[1].result == {} and not p[1].changed and 'method' not in p[1] and 'was not found' in p[1].warnings[0]
          - no_namespace is failed and 'Namespace is required' in no_namespace.msg
