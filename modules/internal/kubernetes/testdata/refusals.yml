- name: A refusal names the field, and the cure for a classic trap
  hosts: localhost
  gather_facts: false
  vars:
    count: 2
    pod: {spec: {containers: [{name: app, image: x}]}, metadata: {labels: {app: web}}}
    selector: {matchLabels: {app: web}}
    misspelled: {kind: ConfigMap, metadata: {generateName: checked-, namespace: "{{ ns }}"}, binary_data: {}}
    traps:
      - {apiVersion: apps/v1, kind: Deployment, spec: {replicas: "{{ count | int }}"}}
      - {apiVersion: apps/v1, kind: Deployment, spec: {paused: "yes"}}
      - {kind: ConfigMap, data: {enabled: true}}
      - {kind: Service, spec: {ports: [{port: 80, targetPort: "8080"}]}}
      - {apiVersion: refusals.example.com/v1, kind: Typed, spec: {size: "2"}}
      - {apiVersion: refusals.example.com/v1, kind: Typed, spec: {label: 2}}
      - {apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {containers: [{name: b, image: x, ports: [{container_port: 80}]}]}}}}
    cures:
      - spec.replicas is a string where a number is wanted
      - spec.paused is a string where a boolean is wanted
      - data\S* is a number or a boolean where a string is wanted
      - targetPort is a string where a number is wanted
      - spec.size is a string where a number is wanted
      - spec.label is a number or a boolean where a string is wanted
      - ports\[0\].container_port looks like containerPort in snake_case
  tasks:
    - k8s:
        wait: true
        wait_sleep: 1
        wait_condition: {type: Established}
        definition:
          apiVersion: apiextensions.k8s.io/v1
          kind: CustomResourceDefinition
          metadata: {name: typeds.refusals.example.com}
          spec:
            group: refusals.example.com
            scope: Namespaced
            names: {kind: Typed, plural: typeds}
            versions:
              - name: v1
                served: true
                storage: true
                schema:
                  openAPIV3Schema:
                    type: object
                    properties: {spec: {type: object, properties: {size: {type: integer}, label: {type: string}}}}
    - k8s: {name: web, namespace: "{{ ns }}", definition: "{{ traps }}", continue_on_error: true}
      register: created
    - k8s:
        name: web
        namespace: "{{ ns }}"
        definition: "{{ traps }}"
        apply: true
        server_side_apply: {field_manager: test}
        continue_on_error: true
      register: applied
    - k8s:
        name: web
        namespace: "{{ ns }}"
        definition:
          - {apiVersion: apps/v1, kind: Deployment, spec: {selector: "{{ selector }}", template: "{{ pod }}"}}
          - {kind: ConfigMap}
          - {kind: Service, spec: {ports: [{port: 80}]}}
          - {apiVersion: refusals.example.com/v1, kind: Typed}
    - k8s: {name: web, namespace: "{{ ns }}", definition: "{{ traps }}", continue_on_error: true}
      register: patched
    - assert:
        that:
          - item.0 is search(item.1)
          - "'apiVersion' not in item.0"
      loop: "{{ (created.result.results + applied.result.results + patched.result.results) | map(attribute='error.msg') | zip(cures * 3) }}"

    - name: validate is the API server's field validation
      k8s: {definition: "{{ misspelled }}", validate: {fail_on_error: true}}
      register: strict
      ignore_errors: true
    - k8s: {definition: "{{ misspelled }}", validate: {fail_on_error: false}}
      register: warned
    - k8s: {definition: "{{ misspelled }}", validate: {fail_on_error: true, strict: false}}
      register: lax
    - assert:
        that:
          - strict is failed and 'binary_data looks like binaryData' in strict.msg
          - warned is changed and 'binary_data looks like binaryData' in warned.warnings[0]
          - lax is changed and 'warnings' not in lax
