- name: A module with no Go version for a Pod runs there through Ansible
  hosts: localhost
  gather_facts: false
  collections: [kubernetes.core]
  tasks:
    - import_tasks: pod.yml
    - add_host:
        name: web
        ansible_connection: kubectl
        ansible_kubectl_namespace: "{{ ns }}"
        ansible_kubectl_container: late
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
- hosts: web
  gather_subset: ["!all", "!min", env]
  environment: {FLAVOUR: "{{ '{{ 6 * 7 }}' }}"}
  tasks:
    - lineinfile: {path: "{{ remote }}/made", line: "{{ '{{ 6 * 7 }}' }}", create: true}
      register: edited
    - command: cat made
      register: made
    - assert:
        that:
          - edited is changed and made.stdout == '{' + '{ 6 * 7 }}'
          - ansible_env.CONTAINER == 'late' and ansible_env.FLAVOUR == made.stdout
    - ping:
      vars: {ansible_kubectl_pod: absent}
      ignore_unreachable: true
      register: absent
    - assert: {that: absent is unreachable}
