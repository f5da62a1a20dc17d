- name: include_vars chooses among the files of a folder, and merges on request
  hosts: localhost
  gather_facts: false
  tasks:
    - include_vars: {dir: settings, name: shallow, depth: 1, ignore_unknown_extensions: true}
    - include_vars: {dir: settings, name: deep, ignore_files: ['.*\.txt', b.yml]}
      register: loaded
    - include_vars: {dir: settings, name: named, files_matching: ^a}
    - include_vars: {dir: settings, name: texts, extensions: [txt], ignore_unknown_extensions: true}
    - include_vars: settings/a.yml
    - include_vars: {file: settings/b.yml, hash_behaviour: merge}
    - include_vars: "{{ item }}"
      with_first_found: ["{{ never_set }}.yml", absent.yml, fallback.yml]
    - ignore_errors: true
      block:
        - include_vars: {dir: settings}
          register: strange
        - include_vars: {dir: absent}
          register: absent
        - include_vars: {file: settings/a.yml, depth: 1}
          register: mixed
    - assert:
        that:
          - "shallow == {'tree': {'b': 2}} and named == {'tree': {'a': 1}} and texts == {'text': true}"
          - "deep == {'tree': {'a': 1}, 'nested': true}"
          - loaded.ansible_included_var_files | map('basename') | list == ['a.yml', 'c.json']
          - "tree == {'a': 1, 'b': 2} and fell_back"
          - "'does not have a valid extension' in strange.message and 'directory does not exist' in absent.message"
          - mixed is failed
