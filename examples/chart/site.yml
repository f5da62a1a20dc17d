- hosts: localhost
  gather_facts: false
  tasks:
    - name: Render the chart
      kubernetes.core.helm_template:
        chart_ref: "{{ playbook_dir }}/charts/site"
        release_name: "{{ ansible_operator_meta.name }}"
        release_namespace: "{{ ansible_operator_meta.namespace }}"
        release_values: "{{ _web_example_com_site_spec }}"
        disable_hook: true
      register: chart
      changed_when: false

    - name: Apply its objects
      kubernetes.core.k8s:
        definition: "{{ chart.stdout }}"
        namespace: "{{ ansible_operator_meta.namespace }}"
        apply: true
