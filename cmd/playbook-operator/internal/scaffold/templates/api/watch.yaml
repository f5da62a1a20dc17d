group: {{ group }}
version: {{ api.Version }}
kind: {{ text(api.Kind) }}
{% if api.Playbook %}playbook: playbooks/{{ singular }}.yml{% else %}role: {{ text(singular) }}{% endif %}
ansibleVersion: "2.20"  # templates keep their types, and conditions must be booleans
readyStatus: true  # Ready once the run has succeeded and its children are ready
prune: true  # delete the children that a run no longer wants
watchReads: true  # run again when something that a run has read changes
interruptWaits: true  # an edit ends a run that is only waiting
