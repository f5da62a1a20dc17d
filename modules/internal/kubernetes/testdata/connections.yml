- name: Connection arguments and their variables choose the server and the user
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {api_version: authentication.k8s.io/v1, kind: SelfSubjectReview}
  tasks:
    - k8s: {kubeconfig: "{{ kubeconfig }}", impersonate_user: someone, impersonate_groups: [a, b]}
      register: by_argument
    - k8s:
      environment:
        K8S_AUTH_KUBECONFIG: "{{ kubeconfig }}"
        K8S_AUTH_IMPERSONATE_USER: other
        K8S_AUTH_IMPERSONATE_GROUPS: c,d
      register: by_variable
    - k8s: {host: "{{ server }}", api_key: not-a-token, validate_certs: false}
      register: wrong_token
      ignore_errors: true
    - assert:
        that:
          - by_argument.result.status.userInfo.username == 'someone' and by_argument.result.status.userInfo.groups[:2] == ['a', 'b']
          - by_variable.result.status.userInfo.username == 'other' and by_variable.result.status.userInfo.groups[:2] == ['c', 'd']
          - wrong_token.reason == 'Unauthorized'
