- name: A run that was told a Secret is missing does not overwrite it
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {kind: Secret, namespace: "{{ ns }}"}
  tasks:
    - name: Become an operator's run
      test.prepare:
    - k8s_info: {name: "{{ item }}"}
      loop: [ours, theirs]
    - name: A run may change what it made itself
      k8s: {name: ours, definition: {stringData: {password: "{{ item }}"}}}
      loop: [generated, rotated]
    - name: Someone else creates the other Secret
      test.prepare:
    - name: Its labels may change
      k8s: {name: theirs, definition: {metadata: {labels: {seen: "yes"}}}}
    - k8s: {name: theirs, definition: {stringData: {password: generated}}, continue_on_error: true}
      ignore_errors: true
    - fail: {msg: the run should have ended}
