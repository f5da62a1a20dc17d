---
# Garbage collection does not cross namespaces. So a Demo labels what it makes,
# and its finalizer runs this playbook once more, with `deleting` set.
- name: Keep a Namespace, and a Deployment in it
  hosts: localhost
  gather_facts: false
  vars:
    deleting: false
    uid: "{{ _sample_example_com_demo.metadata.uid }}"
    mark: sample.example.com/demo={{ uid }}
    labels:
      sample.example.com/demo: "{{ uid }}"
    existing: "{{ query('k8s', api_version='apps/v1', kind='Deployment', namespace=namespace, resource_name=name) }}"
  tasks:
    # The checks come first, so that an edit which is refused removes nothing.
    - name: Keep out of a Namespace that is not open to this Demo
      vars:
        target: "{{ query('k8s', kind='Namespace', resource_name=namespace) }}"
        marks: "{{ target[0].metadata.labels | default({}) }}"
        is_open: >-
          {{ namespace == ansible_operator_meta.namespace
             or marks.get('sample.example.com/demo') == uid
             or marks.get('sample.example.com/allow-demos') == 'true' }}
        may_be_made: "{{ not target and namespace is not match('(kube|openshift)-') }}"
        # A Demo may keep what it already runs in a Namespace that has closed, but not change it.
        runs_already: >-
          {{ existing | length > 0 and existing[0].spec.replicas == size
             and existing[0].spec.template.spec.containers[0].image == image }}
      ansible.builtin.fail:
        msg: >-
          Namespace {{ namespace }} is not open to this Demo. Choose another, or ask its
          administrator to label it sample.example.com/allow-demos=true.
      when: not (deleting or is_open or may_be_made or runs_already)

    - name: Leave someone else's Deployment alone
      ansible.builtin.fail:
        msg: Deployment {{ namespace }}/{{ name }} was not made by this Demo. Choose another name.
      when:
        - not deleting and existing | length > 0
        - existing[0].metadata.labels['sample.example.com/demo'] | default('') != uid

    - name: Remove the Deployments that this Demo made and no longer wants
      kubernetes.core.k8s:
        state: absent
        api_version: apps/v1
        kind: Deployment
        namespace: "{{ item.namespace }}"
        name: "{{ item.name }}"
      loop: "{{ query('k8s', api_version='apps/v1', kind='Deployment', label_selector=mark) | map(attribute='metadata') }}"
      loop_control: {label: "{{ item.namespace }}/{{ item.name }}"}
      when: deleting or item.namespace != namespace or item.name != name

    - name: Remove the Namespaces that this Demo made and no longer wants
      ansible.builtin.include_tasks: tasks/demo_remove_namespace.yml
      loop: "{{ query('k8s', kind='Namespace', label_selector=mark) | rejectattr('status.phase', 'eq', 'Terminating') | map(attribute='metadata.name') }}"
      loop_control: {loop_var: unwanted}
      when: deleting or unwanted != namespace

    - name: Stop here when the Demo is being deleted
      ansible.builtin.meta: end_play
      when: deleting

    - name: Make the Namespace, unless it is there already  # noqa: missing-right (it never patches)
      kubernetes.core.k8s:
        definition:
          apiVersion: v1
          kind: Namespace
          metadata:
            name: "{{ namespace }}"
            labels: "{{ labels }}"
            uid: "{{ uid }}"  # creation ignores it, and it fails a patch of one that has just appeared
      when: not query('k8s', kind='Namespace', resource_name=namespace)

    - name: Run the Deployment
      kubernetes.core.k8s:
        apply: true  # also removes what the definition no longer says
        definition:
          apiVersion: apps/v1
          kind: Deployment
          metadata:
            name: "{{ name }}"
            namespace: "{{ namespace }}"
            labels: "{{ labels }}"
          spec:
            replicas: "{{ size }}"
            selector:
              matchLabels: "{{ labels }}"
            template:
              metadata:
                labels: "{{ labels }}"
              spec:
                containers:
                  - name: app
                    image: "{{ image | string }}"
