- name: set_fact, set_stats, debug, fail, assert, ping and setup
  hosts: localhost
  gather_facts: false
  vars: {newer: "{{ ansible_version.minor > 18 }}"}
  tasks:
    - set_fact: {"made_{{ 'here' }}": "No", kept: "on", nothing: null, cacheable: true}
      register: facts
    - set_stats: {data: {count: 2}, per_host: true}
      register: stats
    - debug:
      register: hello
    - debug: {msg: {a: [1]}}
      register: shaped
    - debug: {var: "facts.ansible_facts | length + 1"}
      register: computed
    - debug: {var: facts.absent.deeper}
      register: unknown
    - assert: {that: "{{ conditions }}", success_msg: [one, two]}
      vars: {conditions: [1 < 2, kept == "on"]}
      register: listed
    - ping: {data: hi}
      register: pinged
    - setup: {filter: "ansible_user_*", gather_subset: ["!all", "!min", user]}
      register: filtered
    - gather_facts: {gather_subset: min, fact_path: "{{ playbook_dir }}/facts"}
      environment: {FROM_TASK: seen}
    - ignore_errors: true
      block:
        - set_fact: {"1st": x}
          register: digit
        - set_fact: {class: x}
          register: keyword
        - set_fact: {cacheable: true}
          register: empty
        - debug: {msg: a, var: b}
          register: both
        - fail:
          register: plain
        - fail: {msg: [a, 1]}
          register: detailed
        - assert: {that: "kept == '{{ 'off' }}'"}
          register: templated
        - assert: {that: true, fail_msg: 5}
          register: mistyped
    - assert:
        that:
          - "facts.ansible_facts == {'made_here': made_here, 'kept': 'on', 'nothing': none} and made_here == ('No' if newer else false)"
          - "stats.ansible_stats == {'data': {'count': 2}, 'per_host': true, 'aggregate': true}"
          - "hello.msg == 'Hello world!' and shaped.msg == {'a': [1]}"
          - computed['facts.ansible_facts | length + 1'] == (4 if newer else '4')
          - unknown['facts.absent.deeper'] is match('<< error 1 - .*absent' if newer else 'VARIABLE IS NOT DEFINED!$')
          - listed.msg == ['one', 'two'] and pinged.ping == 'hi'
          - filtered.ansible_facts.ansible_user_uid is integer and 'ansible_env' not in filtered.ansible_facts
          - ansible_user_uid | string == lookup('pipe', 'id -u') and ansible_system == lookup('pipe', 'uname -s')
          - ansible_nodename == lookup('pipe', 'uname -n') and ansible_facts.os_family is string
          - ansible_env.FROM_TASK == 'seen'
          - "ansible_local == {'as_ini': {'main': {'key': '1'}}, 'as_json': {'key': 1}}"
          - ansible_date_time.weeknumber == '%W' | strftime(ansible_date_time.epoch | int)
          - "[digit, empty, both, mistyped] | reject('failed') | list == [] and keyword.failed != newer"
          - plain.msg == 'Failed as requested from task' and detailed.msg == ['a', 1]
          - (templated.failed if newer else templated.msg == 'Assertion failed' and templated.evaluated_to is false)
