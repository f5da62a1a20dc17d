---
# Each field of the resource's spec arrives as a variable.
- hosts: localhost
  gather_facts: no
  collections:
    - community.kubernetes
    - operator_sdk.util
  vars:
    - app: ibmjava
    - java_image: "{{ lookup('env', 'RELATED_IMAGE_IBMJAVA') or 'docker.io/library/ibmjava:8-jre' }}"
  tasks:
    - name: Start a Pod that is given the repository and its credentials
      community.kubernetes.k8s:
        definition:
          apiVersion: v1
          kind: Pod
          metadata:
            name: "{{ ansible_operator_meta.name }}-ibmjava"
            namespace: "{{ ansible_operator_meta.namespace }}"
            labels:
              app: "{{ app }}"
          spec:
            containers:
              - name: "{{ app }}"
                image: "{{ java_image }}"
                command: [sh, -c, 'echo "Repository $1, user $2"; exec sleep infinity', sh]
                # Without `string`, Ansible would turn the password [1] into a list.
                args:
                  - "{{ repository_url | string }}"
                  - "{{ admin_user_id | string }}"
                  - "{{ password | string }}"
