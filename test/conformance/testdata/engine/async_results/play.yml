- hosts: localhost
  gather_facts: false
  tasks:
    - {command: "true", async: 60, poll: 0, loop: [1], register: jobs}
    - {async_status: {jid: "{{ jobs.results[0].ansible_job_id }}"}, register: job, until: job is finished, retries: 60, delay: 1}
    - {async_status: {jid: "{{ job.ansible_job_id }}", mode: cleanup}, register: erased}
    - {async_status: {jid: nope}, register: unknown, ignore_errors: true}
    - {command: "false", async: 60, poll: 1, check_mode: true, register: checked}
    - assert:
        that:
          - jobs.results[0].invocation is undefined
          - erased.erased == job.results_file and erased.stdout_lines == [] and erased.results_file is undefined
          - not erased.finished and not erased.started
          - "'could not find job' in unknown.msg and unknown.stdout == ''"
          - checked is skipped
