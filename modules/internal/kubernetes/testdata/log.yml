- name: k8s_log finds the Pod and passes its options on
  hosts: localhost
  gather_facts: false
  collections: [kubernetes.core]
  tasks:
    - import_tasks: pod.yml
    - k8s:
        namespace: "{{ ns }}"
        definition:
          - {kind: Service, metadata: {name: front}, spec: {clusterIP: None, selector: {app: web}}}
          - apiVersion: apps/v1
            kind: Deployment
            metadata: {name: front}
            spec:
              selector:
                matchExpressions: [{key: app, operator: In, values: [web, db]}, {key: old, operator: DoesNotExist}]
              template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: x}]}}
    - k8s_log: "{{ {'namespace': ns} | combine(item) }}"
      loop:
        - {name: web, container: main, tail_lines: 5, since_seconds: 60, previous: true}
        - {name: web, all_containers: true}
        - {label_selectors: [app=web], container: bare}
        - {kind: Service, name: front, container: main}
        - {api_version: apps/v1, kind: Deployment, name: front, container: main}
        - {name: absent}
        - {label_selectors: [app=db]}
        - {name: web}
      register: steps
      ignore_errors: true
    - set_fact: {r: "{{ steps.results }}"}
    - assert:
        that:
          - steps is not changed and r[0].log_lines == ['web/main?previous=true&sinceSeconds=60&tailLines=5', '']
          - r[1].log.split() == ['web/main?', 'web/bare?', 'web/late?']
          - r[2:5] | map(attribute='log') | map('trim') | list == ['web/bare?', 'web/main?', 'web/main?']
          - r[5].msg == 'Pod ' ~ ns ~ '/absent not found.'
          - r[6].msg is match('No pods in namespace')
          - r[7].msg is search('a container name must be specified')
