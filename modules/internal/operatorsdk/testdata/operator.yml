- name: Status and Events default to the resource, and survive another writer
  hosts: localhost
  gather_facts: false
  tasks:
    - k8s: {kind: Service, name: subject, namespace: default, definition: {spec: {clusterIP: None}}}
      register: subject
    - k8s_status: {status: {a: 1}}
      register: outside
      ignore_errors: true
    - test.reconcile:
    - k8s_status:
        conditions: [{type: Ours, status: "True", reason: R, lastTransitionTime: "2026-02-02T00:00:00Z"}]
      register: contested
    - k8s_status: {kind: ConfigMap, name: any, namespace: default, status: {a: 1}}
      register: no_status
      ignore_errors: true
    - k8s_event: {name: note, namespace: default, reason: Seen, message: hello, appendTimestamp: true}
      register: event
    - k8s_event: {name: note, namespace: default, reason: Seen, message: hello, appendTimestamp: true}
      register: again
    - assert:
        that:
          - outside.msg is match('no object is named')
          - contested is changed and contested.result.status.conditions | map(attribute='type') | list == ['Theirs', 'Ours']
          - no_status.msg is search('does not support the status subresource')
          - event.result.involvedObject.uid == subject.result.metadata.uid
          - again.result.metadata.name != event.result.metadata.name and again.result.count == 1
    - requeue_after: {time: 1m}
    - fail: {msg: the run should have ended}
