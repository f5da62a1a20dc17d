- name: async with and without poll
  hosts: localhost
  gather_facts: false
  vars: {newer: "{{ ansible_version.minor > 18 }}"}
  tasks:
    - command: echo waited
      async: 30
      poll: 1
      register: waited
    - set_fact: {trail: "{{ trail | default([]) + [[waited.stdout_lines, waited.finished, waited.started, waited.changed, waited.ansible_job_id is string]] }}"}
    - shell: echo left; exit 3
      async: 30
      poll: 0
      register: job
    - set_fact: {trail: "{{ trail | default([]) + [[job | sort, job.finished, job is started, job is finished]] }}"}
    - async_status: {jid: "{{ job.ansible_job_id }}"}
      register: status
      until: status.finished
      retries: 60
      delay: 1
      ignore_errors: true
    - set_fact: {trail: "{{ trail | default([]) + [[status.rc, status.stdout, status is failed, status is finished]] }}"}
    - async_status: {jid: "{{ job.ansible_job_id }}", mode: cleanup}
    - async_status: {jid: "{{ job.ansible_job_id }}"}
      register: gone
      ignore_errors: true
    - set_fact: {trail: "{{ trail | default([]) + [gone.msg] }}"}
    - command: sleep 30
      async: 1
      poll: 1
      register: late
      ignore_errors: true
    - set_fact: {trail: "{{ trail | default([]) + [late.msg] }}"}
    - pause: {seconds: 30}
      timeout: 1
      register: cut
      ignore_errors: true
    - set_fact: {trail: "{{ trail | default([]) + [[cut.failed, cut.changed, cut.msg]] }}"}
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        want:
          - [[waited], 1, 1, true, true]
          - [[ansible_job_id, changed, failed, finished, results_file, started], 0, true, false]
          - [3, left, true, true]
          - "could not find job"
          - "async task did not complete within the requested time - 1s"
          - - true
            - false
            - "{{ 'Task failed: Timed out after 1 second(s).' if newer else 'The pause action failed to execute in the expected time frame (1) and was terminated' }}"
