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
      when: not deleting

    - name: Start counting
      ansible.builtin.set_fact:
        tally: {copies: 0, conflicts: 0, refused: [], errors: []}

    # One namespace at a time, so that a run never holds all the copies at once.
    - name: Bring each namespace up to date
      ansible.builtin.include_tasks: tasks/copyrator_namespace.yml
      loop: "{{ query('k8s', kind='Namespace') }}"
      loop_control: {loop_var: target, label: "{{ target.metadata.name }}"}

    - name: Try again after an outage, or while a copy is left to remove
      vars:
        unfinished: "{{ tally.errors + (tally.refused if deleting else []) }}"
      ansible.builtin.fail:
        msg: Could not finish with {{ unfinished[:5] | join(', ') }}. The operator's log says why.
      when: unfinished | length > 0

    - name: Count the copies, the names that were taken, and the refusals
      operator_sdk.util.k8s_status:
        status: >-
          {{ {'copies': tally.copies, 'conflicts': tally.conflicts, 'refusals': tally.refused | length,
              'message': 'The API server refused ' ~ tally.refused[:5] | join(', ') if tally.refused else none} }}
      when: not deleting
