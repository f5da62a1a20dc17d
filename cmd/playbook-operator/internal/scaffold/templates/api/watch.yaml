group: {{ group }}
version: {{ api.Version }}
kind: {{ text(api.Kind) }}
{% if api.Playbook %}playbook: playbooks/{{ singular }}.yml{% else %}role: {{ text(singular) }}{% endif %}
readyStatus: true
