---
- name: Keep one Pod that prints a field and sleeps
  hosts: localhost
  gather_facts: false
  vars:
    metadata: "{{ _sample_example_com_kopfexample.metadata }}"
  tasks:
    - name: Find the Pod
      kubernetes.core.k8s_info:
        kind: Pod
        namespace: "{{ metadata.namespace }}"
        name: "{{ metadata.name }}-busybox"
      register: found

    - name: Leave someone else's Pod alone
      ansible.builtin.fail:
        msg: Pod {{ metadata.name }}-busybox was not made by this KopfExample. Choose another name.
      when:
        - found.resources | length > 0
        - metadata.uid not in found.resources[0].metadata.ownerReferences | default([]) | map(attribute='uid')

    - name: Remove a Pod that was made for an older spec, because a Pod cannot be edited
      kubernetes.core.k8s:
        state: absent
        kind: Pod
        namespace: "{{ metadata.namespace }}"
        name: "{{ metadata.name }}-busybox"
        wait: true
      when:
        - found.resources | length > 0
        - found.resources[0].metadata.labels['sample.example.com/generation'] | default('') != metadata.generation | string

    - name: Start the Pod, which the resource then owns
      kubernetes.core.k8s:
        definition:
          apiVersion: v1
          kind: Pod
          metadata:
            name: "{{ metadata.name }}-busybox"
            namespace: "{{ metadata.namespace }}"
            labels:
              sample.example.com/kopfexample: "{{ metadata.uid }}"
              sample.example.com/generation: "{{ metadata.generation | string }}"
          spec:
            terminationGracePeriodSeconds: 1
            containers:
              - name: busybox
                image: "{{ lookup('env', 'RELATED_IMAGE_BUSYBOX') or 'docker.io/library/busybox:1.37' }}"
                # The spec goes in through the environment, so the shell never runs it.
                command: [sh, -c, 'printf "%s\n" "$FIELD"; exec sleep "$DURATION"']
                env:
                  - {name: FIELD, value: "{{ field | string }}"}
                  - {name: DURATION, value: "{{ sleep | default(duration) | default('1m') | string }}"}
      register: pod

    - name: Say hello
      operator_sdk.util.k8s_status:
        replace_lists: true
        status:
          children: ["{{ pod.result.metadata.uid }}"]
          message: Hello, {{ metadata.name }}!
