- hosts: localhost
  gather_facts: false
  tasks:
    - k8s:
        namespace: "{{ ns }}"
        wait: true
        wait_timeout: 0
        definition: &job
          apiVersion: batch/v1
          kind: Job
          metadata: {name: one}
          spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
      register: running
      ignore_errors: true
    - assert: {that: "(running is failed) == (ansible_version.minor >= 20)"}
    - k8s_status:
        api_version: batch/v1
        kind: Job
        name: one
        namespace: "{{ ns }}"
        status:
          startTime: "2026-01-01T00:00:00Z"
          conditions: [{type: FailureTarget, status: "True"}, {type: Failed, status: "True"}]
    - k8s: {namespace: "{{ ns }}", wait: true, wait_timeout: 0, definition: *job}
