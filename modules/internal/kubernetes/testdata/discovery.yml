- name: A group whose server is down is never taken to be missing
  hosts: localhost
  gather_facts: false
  tasks:
    - k8s:
        wait: true
        wait_sleep: 1
        wait_condition: {type: Available, status: "False"}
        definition: &down
          apiVersion: apiregistration.k8s.io/v1
          kind: APIService
          metadata: {name: v1.down.example.com}
          spec:
            group: down.example.com
            version: v1
            groupPriorityMinimum: 9900
            versionPriority: 15
            insecureSkipTLSVerify: true
            service: {namespace: default, name: absent}
    - block:
        - assert: {that: "'down.example.com' in lookup('k8s', cluster_info='api_groups')"}
          register: listed
          until: listed is succeeded
          retries: 30
          delay: 1

        - k8s_cluster_info:
          register: info
        - debug: {var: info}
        - assert: {that: ["'down.example.com/v1' in info.apis", "'Deployment' in info.apis['apps/v1']", "info.apis | dict2items | length > 2"]}
        - debug: {msg: "{{ 'Thing' in info.apis['down.example.com/v1'] }}"}
          register: contained
          ignore_errors: true
        - debug: {msg: "{{ info.apis['down.example.com/v1'].Thing is defined }}"}
          register: defined
          ignore_errors: true

        - k8s_info: {api_version: "{{ item }}", kind: Thing}
          loop: [down.example.com/v1, v1, ""]
          register: reads
          ignore_errors: true
        - k8s: {state: absent, api_version: down.example.com/v1, kind: Thing, name: one}
          register: removal
          ignore_errors: true
        - assert: {that: [item is failed, "'the discovery of down.example.com/v1 failed' in item.msg"]}
          loop: "{{ reads.results + [removal, contained, defined] }}"

        - name: What does not need the group is not held up by it
          k8s_info: {api_version: "{{ item.0 }}", kind: "{{ item.1 }}", namespace: "{{ ns }}"}
          loop: [[v1, Deployment], ["", Deployment], [absent.example.com/v1, Thing], [v7, Thing]]
          register: others
        - assert: {that: "others.results | map(attribute='api_found') | list == [true, true, false, false]"}
      always:
        - k8s: {state: absent, definition: *down}
