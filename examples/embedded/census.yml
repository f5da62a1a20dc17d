- hosts: localhost
  gather_facts: false
  tasks:
    - name: Count the Secrets
      example.tools.count_objects:
        kind: Secret
        namespace: "{{ ansible_operator_meta.name }}"
      register: secrets

    - name: Publish the count
      kubernetes.core.k8s:
        kind: ConfigMap
        name: "{{ 'Census of Secrets' | example.tools.dns_label }}"
        namespace: "{{ ansible_operator_meta.name }}"
        definition:
          data: {total: "{{ secrets.total | string }}"}
