- name: module_defaults reach the group, and connection arguments choose who asks
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make a namespace for this run
      k8s: {kind: Namespace, generate_name: conf-}
      register: made_ns
    - set_fact:
        ns: "{{ made_ns.result.metadata.name }}"
    - module_defaults:
        group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
      block:
        - kubernetes.core.k8s: {kind: ConfigMap, name: a, kubeconfig: "{{ lookup('file', lookup('env', 'KUBECONFIG')) | from_yaml }}"}
          register: inline
        - kubernetes.core.k8s: {kind: ConfigMap, name: a, impersonate_user: nobody}
          register: by_argument
          ignore_errors: true
        - kubernetes.core.k8s_info: {kind: ConfigMap, name: a}
          environment: {K8S_AUTH_IMPERSONATE_USER: nobody}
          register: by_variable
          ignore_errors: true
        - kubernetes.core.k8s_info: {kind: ConfigMap, kubeconfig: absent.yml}
          register: no_file
          ignore_errors: true
    - operator_sdk.util.k8s_event:
        name: orphan
        namespace: "{{ ns }}"
        reason: Missing
        message: about nothing
        involvedObject: {apiVersion: v1, kind: ConfigMap, name: absent, namespace: "{{ ns }}"}
      register: event
    - operator_sdk.util.requeue_after: {time: "{{ item }}"}
      loop: [1h30m, 1d]
      register: requeue
      ignore_errors: true
    - assert:
        that:
          - inline.result.metadata.namespace == ns
          - by_argument.reason == 'Forbidden' and by_argument.msg is match('Failed to retrieve requested object')
          - by_variable is failed and 'Forbidden' in by_variable.msg
          - no_file is failed and 'absent.yml' in no_file.msg
          - event.result.count == 1 and 'uid' not in event.result.involvedObject
          - requeue.results[0].period == '1h30m' and requeue.results[1].msg is match('invalid time input')
