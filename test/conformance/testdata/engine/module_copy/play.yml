- name: copy, template, fetch and slurp
  hosts: localhost
  gather_facts: false
  vars: {tmp: "{{ scratch.path }}"}
  pre_tasks:
    - tempfile: {state: directory}
      register: scratch
  post_tasks:
    - file: {path: "{{ tmp }}", state: absent}
  tasks:
    - copy: {content: one, dest: "{{ tmp }}/f", mode: "0600"}
      register: first
    - copy: {content: two, dest: "{{ tmp }}/f", backup: true, validate: grep -q two %s}
      register: second
    - copy: {content: two, dest: "{{ tmp }}/f", mode: g+r}
      register: remoded
    - copy: {content: three, dest: "{{ tmp }}/f"}
      check_mode: true
      register: foreseen
    - copy: {src: "{{ item }}", dest: "{{ tmp }}/out", mode: "0640", directory_mode: "0750"}
      loop: [tree, tree, tree/]
      register: trees
    - copy: {src: "{{ tmp }}/f", dest: "{{ tmp }}/new/deep/", remote_src: true, mode: preserve}
      register: remote
    - file: {src: f, dest: "{{ tmp }}/link", state: link}
    - copy: {content: two, dest: "{{ tmp }}/link", follow: "{{ item }}"}
      loop: [true, false]
      register: linked
    - template: {src: page.j2, dest: "{{ tmp }}/", variable_start_string: "<<", variable_end_string: ">>", newline_sequence: '\r\n', trim_blocks: false, output_encoding: latin-1}
      register: page
    - slurp: {src: "{{ page.dest }}"}
      register: slurped
    - fetch: {src: "{{ tmp }}/f", dest: "{{ tmp }}/got"}
      loop: [1, 2]
      register: fetched
    - fetch: {src: "{{ tmp }}/{{ item }}", dest: "{{ tmp }}/flat/", flat: true, fail_on_missing: false}
      loop: [f, absent]
      register: flat
    - find: {paths: "{{ tmp }}/out", recurse: true, file_type: any}
      register: copied
    - ignore_errors: true
      block:
        - copy: {content: bad, dest: "{{ tmp }}/f", validate: grep -q two %s}
          register: invalid
        - copy: {content: x, dest: "{{ tmp }}/absent/f"}
          register: homeless
        - copy: {content: x, dest: "{{ tmp }}"}
          register: folder
        - copy: {src: absent, dest: "{{ tmp }}/f"}
          register: sourceless
        - slurp: {src: "{{ tmp }}/absent"}
          register: unread
    - assert:
        that:
          - first.checksum == 'one' | hash('sha1') and first.md5sum == 'one' | md5 and first.size == 3 and first.state == 'file'
          - second.mode == '0600' and lookup('file', second.backup_file) == 'one'
          - remoded is changed and remoded.mode == '0640' and remoded.dest == tmp ~ '/f'
          - foreseen is changed and lookup('file', tmp ~ '/f') == 'two'
          - trees.results | map(attribute='changed') | list == [true, false, true] and trees.results[0].dest == tmp ~ '/out/'
          - copied.files | map(attribute='path') | map('relpath', tmp ~ '/out') | sort == ['a', 'sub', 'sub/b', 'tree', 'tree/a', 'tree/sub', 'tree/sub/b']
          - copied.files | groupby('isdir') | map('last') | map('map', attribute='mode') | map('unique') | list == [['0640'], ['0750']]
          - remote.dest == tmp ~ '/new/deep/f' and remote.mode == '0640'
          - linked.results | map(attribute='changed') | list == [false, true] and linked.results[1].state == 'file'
          - page.dest == tmp ~ '/page.j2' and slurped.content == 'DQrpIDINCg==' and slurped.source == page.dest
          - fetched.results | map(attribute='changed') | list == [true, false]
          - fetched.results[0].dest == tmp ~ '/got/localhost' ~ tmp ~ '/f' and fetched.results[1].checksum == 'two' | hash('sha1')
          - flat.results[0].dest == tmp ~ '/flat/f' and flat.results[1] is not changed and flat is succeeded
          - invalid.msg == 'failed to validate' and invalid.exit_status == 1
          - homeless.msg == 'Destination directory ' ~ tmp ~ '/absent does not exist'
          - folder.msg == 'can not use content with a dir as dest' and sourceless is failed
          - unread.msg is match('file not found. ' ~ tmp ~ '/absent', ignorecase=true)
