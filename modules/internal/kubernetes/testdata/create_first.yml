- name: A watch that lags behind costs a request, and nothing else
  hosts: localhost
  gather_facts: false
  tasks:
    - test.prepare:
    - k8s:
        namespace: "{{ ns }}"
        apply: "{{ item }}"
        name: "web-{{ item | lower }}"
        kind: Service
        continue_on_error: true
        definition:
          - metadata: {labels: {only: a-patch}}
          - spec: {ports: [{port: 80}]}
          - spec: {ports: [{port: 80}]}
          - spec: {ports: [{port: 80, name: http}]}
      loop: [false, true]
      register: steps
    - k8s: {namespace: "{{ ns }}", name: web-false, kind: Service, definition: {metadata: {labels: {only: a-patch}}}}
      register: partial
    - assert:
        that:
          - item.result.results[0].error.reason == 'Unprocessable Entity'
          - item.result.results | map(attribute='changed') | list == [false, true, false, true]
          - partial.method == 'update' and partial is changed
      loop: "{{ steps.results }}"
