# What modules gained from ansible-core 2.18 to 2.20. It passes on 2.20.
- hosts: localhost
  gather_facts: false
  tasks:
    - tempfile: {state: directory}
      register: work
    - shell: mkdir deep && printf 'caf\351\n' >a && touch b deep/c
      args: {chdir: "{{ work.path }}"}
    - find: {paths: "{{ work.path }}", recurse: true, limit: "{{ item }}"}
      loop: [2, 9, 0]
      register: limited
      ignore_errors: true
    - assert:
        that:
          - limited.results[0].files | map(attribute='path') | map('basename') | sort == ['a', 'b']
          - limited.results[0].msg == 'Limit of matches reached' and limited.results[1].matched == 3
          - limited.results[2].msg is search('limit cannot be 0')
    - lineinfile: {path: "{{ work.path }}/a", regexp: ^café, line: thé, encoding: latin-1}
    - blockinfile: {path: "{{ work.path }}/a", block: é, marker: "{mark}", encoding: latin-1}
    - slurp: {src: "{{ work.path }}/a"}
      register: read
    - find: {paths: "{{ work.path }}", patterns: b, get_checksum: true, checksum_algorithm: md5}
      register: summed
    - stat: {path: "{{ work.path }}/b", get_selinux_context: true}
      register: labelled
    - assert:
        that:
          - read.content == 'dGjpCkJFR0lOCukKRU5ECg=='
          - summed.files[0].checksum == '' | md5
          - labelled.stat.selinux_context | length >= 3
    - file: {path: "{{ work.path }}", state: absent}
