# Recorded with kubectl on the PATH.
- hosts: localhost
  gather_facts: false
  tasks:
    - set_fact: {built: "{{ lookup('kubernetes.core.kustomize', dir=playbook_dir ~ '/overlay') }}"}
    - assert: {that: "built == lookup('file', 'built.yaml', rstrip=false)"}
    - debug: {msg: "{{ lookup('kubernetes.core.kustomize', dir=playbook_dir ~ item) }}"}
      loop: ["", /none]
      register: refused
      ignore_errors: true
    - assert: {that: [refused is failed, "'kustomize command failed' in refused | string"]}
