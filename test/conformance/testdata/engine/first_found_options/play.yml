- name: Before 2.19, first_found templates the names in its options
  hosts: localhost
  gather_facts: false
  vars:
    stem: size
    tier: large
    by_file: "{{ query('first_found', files=['{{ unknown }}.txt', '{{ stem }}.txt'], paths=['large'], skip=true) }}"
    by_path: "{{ query('first_found', files='size.txt', paths='{{ tier }}', skip=true) }}"
    by_unknown_path: "{{ query('first_found', files='large/size.txt', paths='{{ unknown }}', skip=true) }}"
    by_unsafe_name: "{{ query('first_found', files=[unsafe_name], paths=['large'], skip=true) }}"
    unsafe_name: !unsafe "{{ stem }}.txt"
    wanted: "{{ [playbook_dir ~ '/files/large/size.txt'] if ansible_version.minor < 19 else [] }}"
  tasks:
    - assert:
        that:
          - by_file == wanted
          - by_path == wanted
          - by_unknown_path == []
          - by_unsafe_name == []
