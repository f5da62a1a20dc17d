- name: unarchive unpacks tar and zip once
  hosts: localhost
  gather_facts: false
  vars: {tmp: "{{ scratch.path }}"}
  pre_tasks:
    - tempfile: {state: directory}
      register: scratch
  post_tasks:
    - file: {path: "{{ tmp }}", state: absent}
  tasks:
    - shell: mkdir tgz bz2 zip some stripped dry
      args: {chdir: "{{ tmp }}"}
    - unarchive: {src: "tree.{{ item.0 }}", dest: "{{ tmp }}/{{ item.1 }}", list_files: true}
      loop: [[tar.gz, tgz], [tar.gz, tgz], [tar.bz2, bz2], [zip, zip]]
      register: unpacked
    - copy: {content: "OTHER\n", dest: "{{ tmp }}/tgz/tree/a.txt"}
    - unarchive: {src: "{{ playbook_dir }}/files/tree.tar.gz", dest: "{{ tmp }}/tgz", remote_src: true}
      register: restored
    - unarchive: {src: tree.tar.gz, dest: "{{ tmp }}/some", exclude: [sub, link], mode: go-rwx}
    - unarchive: {src: tree.tar.gz, dest: "{{ tmp }}/stripped", extra_opts: [--strip-components=1], include: [tree/sub]}
    - unarchive: {src: tree.zip, dest: "{{ tmp }}/dry"}
      check_mode: true
    - unarchive: {src: tree.zip, dest: "{{ tmp }}/dry", creates: "{{ tmp }}/dry"}
      register: needless
    - unarchive: {src: "{{ item.0 }}", dest: "{{ tmp }}/{{ item.1 }}"}
      loop: [[tree.zip, absent], [play.yml, dry]]
      register: refused
      ignore_errors: true
    - find: {paths: "{{ tmp }}", recurse: true, file_type: any}
      register: found
    - assert:
        that:
          - unpacked.results | map(attribute='changed') | list == [true, false, true, true] and restored is changed
          - unpacked.results | map(attribute='handler') | unique == ['TgzArchive', 'TarArchive', 'ZipArchive']
          - unpacked.results[0].files == ['tree/', 'tree/a.txt', 'tree/link', 'tree/sub/', 'tree/sub/run.sh']
          - query('file', tmp ~ '/tgz/tree/a.txt', tmp ~ '/bz2/tree/link', tmp ~ '/zip/tree/link') == ['first'] * 3
          - modes['zip/tree/sub/run.sh'] == modes['tgz/tree/sub/run.sh'] == '0755' and modes['some/tree/a.txt'] == '0600'
          - modes | select('match', '(some|stripped|dry)/') | sort == ['some/tree', 'some/tree/a.txt', 'stripped/sub', 'stripped/sub/run.sh']
          - needless is skipped and refused.results | reject('failed') | list == []
      vars:
        modes: "{{ dict(found.files | map(attribute='path') | map('relpath', tmp) | zip(found.files | map(attribute='mode'))) }}"
