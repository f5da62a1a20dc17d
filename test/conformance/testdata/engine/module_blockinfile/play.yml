- name: Where blockinfile puts, changes and removes a block
  hosts: localhost
  gather_facts: false
  vars:
    tmp: "{{ scratch.path }}"
    cases:
      - {args: {block: x}, want: "a=1\nb=2\na=3\nend\n# BEGIN ANSIBLE MANAGED BLOCK\nx\n# END ANSIBLE MANAGED BLOCK\n", msg: Block inserted}
      - {args: {block: "x\ny\n", marker: "{mark}", insertafter: ^a}, want: "a=1\nb=2\na=3\nBEGIN\nx\ny\nEND\nend", msg: Block inserted}
      - {args: {block: x, marker: "{mark}", insertbefore: BOF, append_newline: true, prepend_newline: true}, want: "BEGIN\nx\nEND\n\na=1\nb=2\na=3\nend", msg: Block inserted}
      - {args: {block: x, marker: "{mark}", insertbefore: ^b, prepend_newline: true}, want: "a=1\n\nBEGIN\nx\nEND\nb=2\na=3\nend", msg: Block inserted}
      - {args: {block: x, marker: "{mark}", insertafter: '(?m)1\nb'}, want: "a=1\nb=2\nBEGIN\nx\nEND\na=3\nend", msg: Block inserted}
      - {args: {block: x, marker: "a={mark}", marker_begin: "1", marker_end: "3"}, want: "a=1\nx\na=3\nend", msg: Block inserted}
      - {args: {block: b=2, marker: "a={mark}", marker_begin: "1", marker_end: "3"}, want: "a=1\nb=2\na=3\nend", msg: ""}
      - {args: {state: absent, marker: "a={mark}", marker_begin: "1", marker_end: "3"}, want: end, msg: Block removed}
  tasks:
    - tempfile: {state: directory}
      register: scratch
    - shell: for i in $(seq 0 {{ cases | length }}); do printf 'a=1\nb=2\na=3\nend' > $i; done
      args: {chdir: "{{ tmp }}"}
    - blockinfile: "{{ item.args | combine({'path': tmp ~ '/' ~ i}) }}"
      loop: "{{ cases }}"
      loop_control: {index_var: i}
      register: edits
    - assert:
        that:
          - lookup('file', tmp ~ '/' ~ i, rstrip=false) == item.want
          - edits.results[i].msg is match(item.msg ~ '$') and edits.results[i].changed == (item.want != original)
      vars: {original: "a=1\nb=2\na=3\nend"}
      loop: "{{ cases }}"
      loop_control: {index_var: i}
    - blockinfile: {path: "{{ tmp }}/new", block: "{{ item }}", create: true, backup: true}
      loop: [x, y]
      register: created
    - blockinfile: {path: "{{ tmp }}/absent", block: x}
      register: refused
      ignore_errors: true
    - assert:
        that:
          - created.results[0].msg == 'File created' and 'backup_file' not in created.results[0]
          - lookup('file', created.results[1].backup_file).splitlines()[1] == 'x'
          - refused.rc == 257
    - file: {path: "{{ tmp }}", state: absent}
