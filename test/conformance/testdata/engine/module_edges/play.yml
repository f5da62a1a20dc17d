- name: The odd and failing paths of the modules for files
  hosts: localhost
  gather_facts: false
  vars_files: [cases.yml]
  vars:
    arguments: "{{ item.args | to_json | replace('@', work.path ~ '/' ~ item.n) | from_json }}"
    by_module: "{{ dict(cases | groupby('module')) }}"
  tasks:
    - tempfile: {state: directory}
      register: work
    - command: {argv: [sh, "{{ playbook_dir }}/folders.sh", make, "{{ cases | length }}"], chdir: "{{ work.path }}"}
    - file: "{{ arguments }}"
      loop: "{{ by_module.file }}"
      register: file_did
      <<: &each
        check_mode: "{{ item.check | default(false) }}"
        diff: "{{ item.diff | default(false) }}"
        ignore_errors: true
        loop_control: {label: "{{ item.n }}"}
    - copy: "{{ arguments }}"
      loop: "{{ by_module['copy'] }}"
      register: copy_did
      <<: *each
    - template: "{{ arguments }}"
      loop: "{{ by_module.template }}"
      register: template_did
      <<: *each
    - find: "{{ arguments }}"
      loop: "{{ by_module.find }}"
      register: find_did
      <<: *each
    - stat: "{{ arguments }}"
      loop: "{{ by_module.stat }}"
      register: stat_did
      <<: *each
    - slurp: "{{ arguments }}"
      loop: "{{ by_module.slurp }}"
      register: slurp_did
      <<: *each
    - fetch: "{{ arguments }}"
      loop: "{{ by_module.fetch }}"
      register: fetch_did
      <<: *each
    - tempfile: "{{ arguments }}"
      loop: "{{ by_module.tempfile }}"
      register: tempfile_did
      <<: *each
    - lineinfile: "{{ arguments }}"
      loop: "{{ by_module.lineinfile }}"
      register: lineinfile_did
      <<: *each
    - blockinfile: "{{ arguments }}"
      loop: "{{ by_module.blockinfile }}"
      register: blockinfile_did
      <<: *each
    - replace: "{{ arguments }}"
      loop: "{{ by_module.replace }}"
      register: replace_did
      <<: *each
    - unarchive: "{{ arguments }}"
      loop: "{{ by_module.unarchive }}"
      register: unarchive_did
      <<: *each
    - wait_for: "{{ arguments }}"
      loop: "{{ by_module.wait_for }}"
      register: wait_for_did
      <<: *each
    - community.general.htpasswd: "{{ arguments }}"
      loop: "{{ by_module.htpasswd }}"
      register: htpasswd_did
      <<: *each
    - community.general.archive: "{{ arguments }}"
      loop: "{{ by_module.archive }}"
      register: archive_did
      <<: *each
    - command: {argv: [sh, "{{ playbook_dir }}/folders.sh", compare, "{{ cases | length }}"], chdir: "{{ work.path }}", strip_empty_ends: false}
      register: folders
    - vars:
        got: "{{ {'failed': false, 'changed': false} | combine(item) | to_json | replace(work.path ~ '/' ~ case.n, '@') | replace(playbook_dir, '.') | from_json }}"
        case: "{{ item.item }}"
        # 2.20 gives a diff only if it is asked for.
        unasked: "{{ ['diff'] if ansible_version.minor >= 20 and 'diff' not in case else [] }}"
        listed: "{{ got.archived if 'archived' in got else got.files | default([]) | map(attribute='path') | list }}"
      assert:
        quiet: true
        fail_msg: "It gave {{ got }}"
        that:
          - got | combine(case.gives | dict2items | rejectattr('key', 'in', unasked) | list | items2dict) == got
          - case.says | default('') | lower in got.msg | default('') | lower
          - listed | sort == case.lists | default([])
          - folders.stdout_lines[case.n] | replace(work.path ~ '/' ~ case.n, '@') == case.leaves | default('')
      loop: "{{ [file_did, copy_did, template_did, find_did, stat_did, slurp_did, fetch_did, tempfile_did, lineinfile_did, blockinfile_did, replace_did, unarchive_did, wait_for_did, htpasswd_did, archive_did] | map(attribute='results') | flatten }}"
      loop_control: {label: "{{ item.item.n }}"}
    - file: {path: "{{ work.path }}", state: absent}
