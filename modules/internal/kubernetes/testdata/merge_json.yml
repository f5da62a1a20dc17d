- name: The merge type json, which kubernetes.core had until version 4, is passed over
  hosts: localhost
  gather_facts: false
  module_defaults:
    k8s: {namespace: "{{ ns }}", kind: ConfigMap, name: hours}
  tasks:
    - k8s: {merge_type: [merge, json], definition: {data: {open: "9"}}}
    - k8s: {merge_type: [json, merge], definition: {data: {close: "17"}}}
      register: patched
    - k8s: {merge_type: json, definition: {data: {close: "18"}}}
      register: alone
      ignore_errors: true
    - assert:
        that:
          - "patched.result.data == {'open': '9', 'close': '17'}"
          - alone is failed and 'k8s_json_patch' in alone.msg
