# Each field of the spec is a variable, in snake_case.
- name: Keep the message in a ConfigMap
  kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: "{% verbatim %}{{ ansible_operator_meta.name }}{% endverbatim %}-{{ singular }}"
        namespace: {% if api.ClusterScoped %}default{% else %}{% verbatim %}"{{ ansible_operator_meta.namespace }}"{% endverbatim %}{% endif %}
      data:
        message: {% verbatim %}"{{ message | string }}"{% endverbatim %}
