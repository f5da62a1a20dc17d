- hosts: localhost
  gather_facts: false
  vars_files: [roles/webapp/defaults/main.yml]
  vars:
    merged_settings: "{{ default_settings | combine(settings) }}"
  tasks:
    - name: Apply the Deployment
      kubernetes.core.k8s:
        template: roles/webapp/templates/deployment.yaml.j2

    - name: Publish the address
      operator_sdk.util.k8s_status:
        status:
          url: "http://{{ app_name }}.{{ app_namespace }}.svc:{{ port }}"
