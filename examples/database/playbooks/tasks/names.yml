---
# The operator has more rights than whoever wrote the resource, so it looks before it writes.
# What a run reads by name is never pruned: the pooler is read only while it is wanted.
- name: Fail if a name is taken
  vars:
    server: >-
      {{ claim
         + query('k8s', kind='Secret', namespace=ns, resource_name=db ~ '-password')
         + query('k8s', kind='Secret', namespace=ns, resource_name=db ~ '-tls')
         + query('k8s', kind='Service', namespace=ns, resource_name=db)
         + query('k8s', api_version='apps/v1', kind='StatefulSet', namespace=ns, resource_name=db) }}
    pooler: >-
      {{ query('k8s', kind='Service', namespace=ns, resource_name=db ~ '-pooler')
         + query('k8s', api_version='apps/v1', kind='Deployment', namespace=ns, resource_name=db ~ '-pooler')
         if pooled else [] }}
  ansible.builtin.fail:
    msg: "{{ item.kind }} {{ item.metadata.name }} was not made by this Database. Choose another name."
  loop: "{{ server + pooler }}"
  loop_control: {label: "{{ item.kind }}"}
  when: _db_example_com_database.metadata.uid not in item.metadata.ownerReferences | default([]) | map(attribute='uid')
