---
# Whatever these tasks read is watched, so the copies follow their originals
# and reach new namespaces. The finalizer runs them with `deleting` set.
- name: Copy ConfigMaps or Secrets to every namespace
  hosts: localhost
  gather_facts: false
  vars:
    deleting: false
    kind: "{{ 'Secret' if ruleType == 'secret' else 'ConfigMap' }}"
    uid: "{{ _sample_example_com_copyrator.metadata.uid }}"
    mark: sample.example.com/copyrator={{ uid }}
  tasks:
    - name: Find the originals, which are never copies themselves
      kubernetes.core.k8s_info:
        kind: "{{ kind }}"
        namespace: "{{ sourceNamespace }}"
        label_selectors: "{{ selector.items() | map('join', '=') | list + ['!sample.example.com/copyrator'] }}"
      register: originals

    - name: Remove the copies that have lost their original
      vars:
        original: "{{ originals.resources | selectattr('metadata.name', 'eq', item.metadata.name) | first | default({}) }}"
      kubernetes.core.k8s:
        state: absent
        kind: "{{ item.kind }}"
        namespace: "{{ item.metadata.namespace }}"
        name: "{{ item.metadata.name }}"
      loop: "{{ query('k8s', kind='ConfigMap', label_selector=mark) + query('k8s', kind='Secret', label_selector=mark) }}"
      loop_control: {label: "{{ item.metadata.namespace }}/{{ item.metadata.name }}"}
      when: deleting or original.get('kind') != item.kind or original.get('type') != item.get('type')

    - name: Stop here when the Copyrator is being deleted
      ansible.builtin.meta: end_play
      when: deleting

    - name: Find the other namespaces
      kubernetes.core.k8s_info:
        kind: Namespace
        field_selectors: [status.phase=Active, "metadata.name!={{ sourceNamespace }}"]
      register: namespaces

    - name: Copy each original, except over someone else's object
      vars:
        original: "{{ item.0 }}"
        present: "{{ query('k8s', kind=kind, namespace=item.1, resource_name=original.metadata.name) }}"
        ours: "{{ present[0].metadata.labels['sample.example.com/copyrator'] | default('') == uid }}"
      kubernetes.core.k8s:
        force: true  # replace the copy, so that a removed key goes too
        definition:
          apiVersion: v1
          kind: "{{ kind }}"
          metadata:
            name: "{{ original.metadata.name }}"
            namespace: "{{ item.1 }}"
            labels: "{{ original.metadata.labels | combine({'sample.example.com/copyrator': uid}) }}"
            # Creation ignores a uid and replacement checks it, so even an
            # object that someone made an instant ago is safe.
            uid: "{{ present[0].metadata.uid if ours else uid }}"
          type: "{{ original.type | default(omit) }}"
          data: "{{ original.data | default(omit) }}"
          binaryData: "{{ original.binaryData | default(omit) }}"
      loop: "{{ originals.resources | product(namespaces.resources | map(attribute='metadata.name')) }}"
      loop_control: {label: "{{ item.1 }}/{{ original.metadata.name }}"}
      when: ours or not present
      register: copied

    - name: Count the copies, and the names that were taken
      vars:
        taken: "{{ copied.results | selectattr('skipped', 'defined') }}"
      operator_sdk.util.k8s_status:
        status: "{{ {'copies': copied.results | length - taken | length, 'conflicts': taken | length} }}"
