- hosts: localhost
  gather_facts: false
  tasks:
    - {setup: {gather_subset: [nope]}, register: bad, ignore_errors: true}
    - {setup: {gather_subset: ["!all", "!nope", network]}, register: excluded}
    - {setup: {gather_subset: ["!all", "!min", distribution_version, user_id]}, register: by_fact}
    - {community.crypto.x509_certificate_info: {path: "{{ playbook_dir }}/negative.crt"}, register: certificate}
    - assert:
        that:
          - bad.msg is search("Bad subset 'nope' given to Ansible")
          - "'ansible_env' in excluded.ansible_facts"
          - "'ansible_distribution' in by_fact.ansible_facts and 'ansible_user_id' in by_fact.ansible_facts"
          - "'ansible_kernel' not in by_fact.ansible_facts"
          - certificate.serial_number == -5
