- name: Arguments that are None, omitted, undefined or escaped
  hosts: localhost
  gather_facts: false
  vars:
    newer: "{{ ansible_version.minor >= 19 }}"
    nothing: "{% if false %}-n{% endif %}"
  tasks:
    - {ping: {data: "{{ nothing }}"}, register: pinged}
    - {command: {argv: [echo, "{{ nothing }}", a]}, register: echoed}
    - {stat: {path: "{{ nothing }}"}, register: nowhere}
    - assert: {that: ["pinged.ping == ''", "echoed.stdout == ' a'", not nowhere.stat.exists]}
    - {fetch: {src: "{{ playbook_dir }}/try.yml", dest: null}, register: fetched, ignore_errors: true}
    - assert: {that: fetched is failed}

    - debug: {msg: own}
      module_defaults: {debug: {msg: "{{ nope }}"}}
      register: overridden
      ignore_errors: true
    - assert: {that: overridden is success == newer}

    - {include_tasks: try.yml, vars: {label: "{{ nothing }}", gives: passed}}
    - {include_tasks: try.yml, vars: {label: "{{ nope }}", gives: undefined}}
    - {include_tasks: try.yml, vars: {label: a, size: "{{ nope }}", gives: undefined}}
    - {include_tasks: try.yml, vars: {label: a, size: "{{ omit }}", gives: "{{ 'passed' if newer else 'convert' }}"}}
    - {include_tasks: try.yml, vars: {label: "{{ omit }}", gives: "{{ 'missing' if newer else 'passed' }}"}}

    - {tempfile: {state: directory}, register: work}
    - {copy: {src: "{{ playbook_dir }}/roles", dest: "{{ work.path }}/new", remote_src: true}, register: copied}
    - file: {path: "{{ work.path }}", state: absent}
    - assert: {that: "copied.dest == work.path ~ '/new'"}

    - {debug: {var: '"a\nb" | length'}, register: shown}
    - assert: {that: "shown.values() | first | int == (3 if newer else 4)"}

    - {command: "true", async: 5, poll: 0, register: job}
    - assert: {that: (job.failed is boolean) == newer}

    - add_host: {name: added, rule: "{% raw %}{{ $labels.pod }}{% endraw %}"}
    - assert: {that: "hostvars.added.rule[3:10] == '$labels'"}
