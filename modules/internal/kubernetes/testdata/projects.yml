- name: A user who may not see a Project asks for it
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Stand in for OpenShift's kinds
      k8s:
        wait: true
        wait_sleep: 1
        wait_condition: {type: Established}
        definition:
          apiVersion: apiextensions.k8s.io/v1
          kind: CustomResourceDefinition
          metadata: {name: "{{ item | lower }}s.project.openshift.io"}
          spec:
            group: project.openshift.io
            scope: Cluster
            names: {kind: "{{ item }}", plural: "{{ item | lower }}s"}
            versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
      loop: [Project, ProjectRequest]
    - k8s:
        api_version: rbac.authorization.k8s.io/v1
        name: requester
        definition:
          - {kind: ClusterRole, rules: [{apiGroups: [project.openshift.io], resources: [projectrequests], verbs: [create]}]}
          - {kind: ClusterRoleBinding, roleRef: {kind: ClusterRole, name: requester}, subjects: [{kind: User, name: developer}]}
    - k8s: {api_version: project.openshift.io/v1, kind: Project, name: mine, impersonate_user: developer}
      register: requested
      until: requested is succeeded
      retries: 10
      delay: 1
    - assert:
        that:
          - requested is changed and requested.result.kind == 'ProjectRequest' and requested.result.metadata.name == 'mine'
