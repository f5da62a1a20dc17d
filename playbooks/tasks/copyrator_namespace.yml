---
# A failure is only counted here, so that no namespace can hold up the others.
- name: Keep the copies in one namespace
  vars:
    namespace: "{{ target.metadata.name }}"
    takes_copies: "{{ not deleting and namespace != sourceNamespace and target.status.phase == 'Active' }}"
    wanted: "{{ originals.resources if takes_copies else [] }}"
  block:
    - name: Remove the copies that have lost their original, or cannot be edited to match it
      vars:
        original: "{{ wanted | selectattr('metadata.name', 'eq', item.metadata.name) | first | default({}) }}"
      kubernetes.core.k8s:
        state: absent
        kind: "{{ item.kind }}"
        namespace: "{{ namespace }}"
        name: "{{ item.metadata.name }}"
      loop: >-
        {{ query('k8s', kind='ConfigMap', namespace=namespace, label_selector=mark)
           + query('k8s', kind='Secret', namespace=namespace, label_selector=mark) }}
      loop_control: {label: "{{ namespace }}/{{ item.metadata.name }}"}
      when: original.get('kind') != item.kind or original.get('type') != item.get('type') or item.get('immutable', false)
      register: removed
      ignore_errors: true

    - name: Copy each original, except over someone else's object
      vars:
        present: "{{ query('k8s', kind=kind, namespace=namespace, resource_name=item.metadata.name) }}"
        ours: "{{ present[0].metadata.labels['sample.example.com/copyrator'] | default('') == uid }}"
      kubernetes.core.k8s:
        force: true  # replace the copy, so that a removed key goes too
        definition:
          apiVersion: v1
          kind: "{{ kind }}"
          metadata:
            name: "{{ item.metadata.name }}"
            namespace: "{{ namespace }}"
            labels: "{{ item.metadata.labels | combine({'sample.example.com/copyrator': uid}) }}"
            # Creation ignores a uid and replacement checks it, so even an
            # object that someone made an instant ago is safe.
            uid: "{{ present[0].metadata.uid if ours else uid }}"
          type: "{{ item.type | default(omit) }}"
          data: "{{ item.data | default(omit) }}"
          binaryData: "{{ item.binaryData | default(omit) }}"
      loop: "{{ wanted }}"
      loop_control: {label: "{{ namespace }}/{{ item.metadata.name }}"}
      when: ours or not present
      register: copied
      ignore_errors: true

    - name: Count what came of it
      vars:
        failures: "{{ (removed.results | default([removed]) + copied.results) | select('failed') }}"
        # A quota or a policy would refuse a retry too.
        refusals: >-
          {{ failures | selectattr('reason', 'defined')
             | selectattr('reason', 'in', ['Bad Request', 'Forbidden', 'Unprocessable Entity']) }}
        refused: "{{ [namespace] | product(refusals | map(attribute='item.metadata.name') | unique) | map('join', '/') }}"
      ansible.builtin.set_fact:
        tally: >-
          {{ {'copies': tally.copies + copied.results | reject('skipped') | reject('failed') | length,
              'conflicts': tally.conflicts + copied.results | select('skipped') | length,
              'refused': tally.refused + refused,
              'errors': tally.errors + ([namespace] if failures | length > refusals | length else [])} }}
