api:
  crdVersion: v1
  namespaced: {% if api.ClusterScoped %}false{% else %}true{% endif %}
domain: {{ project.Domain }}
group: {{ text(api.Group) }}
kind: {{ text(api.Kind) }}
plural: {{ text(api.Plural) }}
version: {{ api.Version }}
