---
- name: Keep a Deployment and its Service
  hosts: localhost
  gather_facts: false
  vars:
    app: "{{ ansible_operator_meta.name }}"
    spec: "{{ _sample_example_com_appdeployment_spec }}"
  tasks:
    - name: Refuse a spec that no retry could mend
      playbook_operator.core.fail_permanently:
        msg: spec.{{ item }} must be set, and not zero or empty.
      loop: [replica, image, svcPort]
      when: not spec.get(item)

    - name: Leave someone else's Deployment or Service alone
      vars:
        uid: "{{ _sample_example_com_appdeployment.metadata.uid }}"
        namespace: "{{ ansible_operator_meta.namespace }}"
      ansible.builtin.fail:
        msg: "{{ item.kind }} {{ app }} was not made by this AppDeployment. Choose another name."
      loop: >-
        {{ query('k8s', api_version='apps/v1', kind='Deployment', namespace=namespace, resource_name=app)
           + query('k8s', kind='Service', namespace=namespace, resource_name=app) }}
      loop_control: {label: "{{ item.kind }}"}
      when: uid not in item.metadata.ownerReferences | default([]) | map(attribute='uid')

    - name: Run the Deployment
      kubernetes.core.k8s:
        template: deployment.yaml.j2
        apply: true  # also removes what the template no longer says

    - name: Expose it
      kubernetes.core.k8s:
        template: service.yaml.j2
        merge_type: merge  # replaces the list of ports, where the default would add to it

    - name: Mirror the labels to the Deployment, where null removes one
      vars:
        labels: "{{ _sample_example_com_appdeployment.metadata.labels | default({}) }}"
        removed: >-
          {{ ansible_operator_event.diff | selectattr('op', 'eq', 'remove')
             | map(attribute='path') | select('contains', 'labels') | map('last') }}
      kubernetes.core.k8s:
        state: patched
        api_version: apps/v1
        kind: Deployment
        namespace: "{{ ansible_operator_meta.namespace }}"
        name: "{{ app }}"
        definition:
          metadata:
            labels: "{{ dict(removed | product([none])) | combine(labels) }}"
      when: labels or removed

    - name: Name the children
      operator_sdk.util.k8s_status:
        status:
          deploymentName: "{{ app }}"
          serviceName: "{{ app }}"
