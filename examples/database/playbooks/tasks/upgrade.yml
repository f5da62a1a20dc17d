---
- name: Stop the server
  kubernetes.core.k8s:
    apply: false
    state: patched
    api_version: apps/v1
    kind: StatefulSet
    namespace: "{{ ns }}"
    name: "{{ db }}"
    definition:
      spec: {replicas: 0}
  register: stopped

- name: Start the Job that copies the data
  vars:
    # A server that has run since needs a new copy, and so the Job a new name.
    attempt: "{{ stopped.result.metadata.generation | default(0) }}"
  kubernetes.core.k8s:
    template: upgrade.yaml.j2
  register: job

- name: Give up if it has failed
  ansible.builtin.fail:
    msg: >-
      Job {{ job.result.metadata.name }} has failed. Delete it to try again,
      or set spec.version back to {{ stored_version }}.
  when: job.result.status.failed | default(0) > 0

- name: Wait until it has succeeded
  playbook_operator.core.not_ready:
    reason: Upgrading
    msg: Upgrading from {{ stored_version }} to {{ version }}
  when: job.result.status.succeeded | default(0) == 0
