# A JSON template put in a ConfigMap becomes a dict, as under Ansible.
# The refusal should name the key and the cure, as it does for a number.
- hosts: localhost
  gather_facts: false
  tasks:
    - name: Make a namespace for this run
      kubernetes.core.k8s:
        definition: {apiVersion: v1, kind: Namespace, metadata: {generateName: case-}}
      register: made
    - ansible.builtin.set_fact: {ns: "{{ made.result.metadata.name }}"}
    - set_fact:
        forms:
          plain: "{{ lookup('template', 'app.json.j2') }}"
          unconverted: "{{ lookup('template', 'app.json.j2', convert_data=false) }}"
          unconverted_string: "{{ lookup('template', 'app.json.j2', convert_data=false) | string }}"
          as_json: "{{ lookup('template', 'app.json.j2') | to_json }}"
          file: "{{ lookup('file', 'templates/app.json.j2') }}"
    - debug: {msg: "{% for k, v in forms.items() %}{{ k }}={{ v is string }} {% endfor %}"}
    - kubernetes.core.k8s:
        definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: "{{ ns }}"}, data: {other: x, app.json: "{{ lookup('template', 'app.json.j2') }}"}}
      register: plain
      ignore_errors: true
    - assert: {that: [plain is failed, "'app.json' in plain.msg", "'to_json' in plain.msg"]}
