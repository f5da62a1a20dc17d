- name: community.okd's k8s keeps what image triggers have resolved
  hosts: localhost
  gather_facts: false
  collections: [community.okd]
  module_defaults:
    group/community.okd.okd: {namespace: "{{ ns }}"}
  tasks:
    - name: Make a Deployment with triggers
      redhat.openshift.k8s:
        definition: &deployment
          apiVersion: apps/v1
          kind: Deployment
          metadata:
            name: web
            annotations:
              image.openshift.io/triggers: >-
                [{"from": {"kind": "ImageStreamTag", "name": "web:1"}, "fieldPath": "spec.template.spec.containers[?(@.name==\"web\")].image"},
                {"from": {"kind": "ImageStreamTag", "name": "init:1"}, "fieldPath": "spec.template.spec.initContainers[0].image"},
                {"fieldPath": "no path"}, 7]
          spec:
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec:
                initContainers: [{name: init, image: "init:1"}]
                containers: [{name: web-log, image: "log:1"}, {name: web, image: "web:1"}]
    - name: Fire them, and let the third image drift
      kubernetes.core.k8s_json_patch:
        api_version: apps/v1
        kind: Deployment
        namespace: "{{ ns }}"
        name: web
        patch:
          - {op: replace, path: /spec/template/spec/initContainers/0/image, value: init@resolved}
          - {op: replace, path: /spec/template/spec/containers/0/image, value: drifted}
          - {op: replace, path: /spec/template/spec/containers/1/image, value: web@resolved}
    - k8s: {definition: *deployment, apply: "{{ item == 'apply' }}", force: "{{ item == 'force' }}"}
      loop: [patch, patch, apply, force]
      register: kept
    - kubernetes.core.k8s: {definition: *deployment, namespace: "{{ ns }}"}
      register: plain
    - assert:
        that:
          - kept.results[1] is not changed
          - (pod.initContainers + pod.containers) | map(attribute='image') | list == ['init@resolved', 'log:1', 'web@resolved']
          - plain.result.spec.template.spec.containers[1].image == 'web:1'
      loop: "{{ kept.results | map(attribute='result.spec.template.spec') }}"
      loop_control: {loop_var: pod}

    - name: Stand in for OpenShift's kinds
      k8s:
        definition:
          apiVersion: apiextensions.k8s.io/v1
          kind: CustomResourceDefinition
          metadata: {name: "{{ item.kind | lower }}s.{{ item.group }}"}
          spec:
            group: "{{ item.group }}"
            scope: "{{ item.scope }}"
            names: {kind: "{{ item.kind }}", plural: "{{ item.kind | lower }}s"}
            versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
      loop:
        - {kind: DeploymentConfig, group: apps.openshift.io, scope: Namespaced}
        - {kind: Project, group: project.openshift.io, scope: Cluster}
        - {kind: ProjectRequest, group: project.openshift.io, scope: Cluster}
    - name: Make a DeploymentConfig as it is once its trigger has fired
      k8s:
        api_version: apps.openshift.io/v1
        kind: DeploymentConfig
        name: web
        definition:
          spec:
            template: {spec: {containers: [{name: web, image: web@resolved}]}}
            triggers:
              - type: ConfigChange
              - type: ImageChange
                imageChangeParams: {containerNames: [web], from: {name: "web:1", namespace: shared}, lastTriggeredImage: web@resolved}
    - k8s:
        api_version: apps.openshift.io/v1
        kind: DeploymentConfig
        name: web
        definition:
          spec:
            template: {spec: {containers: [{name: web, image: "web:1"}]}}
            triggers: [{type: ConfigChange}, {type: ImageChange, imageChangeParams: {containerNames: [web], from: {name: "{{ item }}"}}}]
      loop: ["web:1", "web:2"]
      register: config
    - k8s: {api_version: project.openshift.io/v1, kind: Project, name: missing}
      register: project
    - assert:
        that:
          - config.results[0] is not changed
          - "config.results[1].result.spec.triggers[1].imageChangeParams.from == {'name': 'web:2'}"
          - project.result.kind == 'ProjectRequest'
