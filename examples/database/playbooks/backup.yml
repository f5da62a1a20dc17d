---
- name: Reconcile one Backup
  hosts: localhost
  gather_facts: false
  vars:
    ns: "{{ ansible_operator_meta.namespace }}"
    # With a part of the uid, the name is nobody else's.
    backup: "{{ ansible_operator_meta.name }}-{{ _db_example_com_backup.metadata.uid[:8] }}"
    source: "{{ query('k8s', api_version='db.example.com/v1', kind='Database', namespace=ns, resource_name=database) | first }}"
    job: "{{ query('k8s', api_version='batch/v1', kind='Job', namespace=ns, resource_name=backup) | first }}"
  tasks:
    # Later runs skip all of this. The Job is then pruned, and the claim is kept, as claims are.
    - name: Make the backup, once
      when: _db_example_com_backup.status.completionTime is undefined
      block:
        - name: Wait for the Database
          playbook_operator.core.not_ready:
            reason: WaitingForDatabase
            msg: Database {{ database }} is not ready
          when: job is undefined and source.status.phase | default('') != 'Ready'

        - name: Start the Job
          kubernetes.core.k8s:
            template: backup.yaml.j2
          when: job is undefined

        - name: Never try a second time
          playbook_operator.core.fail_permanently:
            msg: Job {{ backup }} has failed. Create another Backup to try again.
          when: job.status.failed | default(0) > 0

        - name: Wait for the Job
          playbook_operator.core.not_ready:
            reason: Dumping
            msg: Job {{ backup }} is running
          when: job.status.completionTime is undefined

        - name: Say that it is done
          operator_sdk.util.k8s_status:
            status:
              completionTime: "{{ job.status.completionTime }}"
              claimName: "{{ backup }}"
