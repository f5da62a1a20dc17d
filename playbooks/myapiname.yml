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
  pre_tasks:
    - name: Find the Pod
      community.kubernetes.k8s_info:
        kind: Pod
        namespace: "{{ ansible_operator_meta.namespace }}"
        name: "{{ ansible_operator_meta.name }}-ibmjava"
      register: found

    - name: Leave someone else's Pod alone
      fail:
        msg: Pod {{ ansible_operator_meta.name }}-ibmjava was not made by this Myapiname. Choose another name.
      when:
        - found.resources | length > 0
        - _sample_example_com_myapiname.metadata.uid not in found.resources[0].metadata.ownerReferences | default([]) | map(attribute='uid')

    - name: Remove a Pod that was made for an older spec, because its arguments cannot be edited
      vars:
        container: "{{ found.resources[0].spec.containers | selectattr('name', 'eq', app) | first }}"
      community.kubernetes.k8s:
        state: absent
        kind: Pod
        namespace: "{{ ansible_operator_meta.namespace }}"
        name: "{{ ansible_operator_meta.name }}-ibmjava"
        wait: true
      when:
        - found.resources | length > 0
        - container.args != [repository_url, admin_user_id, password]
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
