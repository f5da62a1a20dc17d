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
  tasks:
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
      kubernetes.core.k8s:
        state: absent
        kind: Namespace
        name: "{{ item }}"
      loop: "{{ query('k8s', kind='Namespace', label_selector=mark) | map(attribute='metadata.name') }}"
      when: deleting or item != namespace

    - name: Stop here when the Demo is being deleted
      ansible.builtin.meta: end_play
      when: deleting

    - name: Make the Namespace, unless it is there already
      kubernetes.core.k8s:
        definition:
          apiVersion: v1
          kind: Namespace
          metadata:
            name: "{{ namespace }}"
            labels: "{{ labels }}"
      when: not query('k8s', kind='Namespace', resource_name=namespace)

    - name: Leave someone else's Deployment alone
      ansible.builtin.fail:
        msg: Deployment {{ namespace }}/{{ name }} was not made by this Demo. Choose another name.
      loop: "{{ query('k8s', api_version='apps/v1', kind='Deployment', namespace=namespace, resource_name=name) }}"
      loop_control: {label: "{{ name }}"}
      when: item.metadata.labels['sample.example.com/demo'] | default('') != uid

    - name: Run the Deployment
      kubernetes.core.k8s:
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
