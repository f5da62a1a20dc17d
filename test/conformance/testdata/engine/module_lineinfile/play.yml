- name: Where lineinfile puts, changes and removes a line
  hosts: localhost
  gather_facts: false
  vars:
    tmp: "{{ scratch.path }}"
    cases:
      - {args: {line: b=2}, want: "a=1\nb=2\na=3\nend", msg: ""}
      - {args: {line: end}, want: "a=1\nb=2\na=3\nend\n", msg: line replaced}
      - {args: {line: new}, want: "a=1\nb=2\na=3\nend\nnew\n", msg: line added}
      - {args: {line: a=9, regexp: ^a=}, want: "a=1\nb=2\na=9\nend", msg: line replaced}
      - {args: {line: a=9, search_string: a=, firstmatch: true}, want: "a=9\nb=2\na=3\nend", msg: line replaced}
      - {args: {line: b=2, regexp: ^z}, want: "a=1\nb=2\na=3\nend", msg: ""}
      - {args: {line: new, insertafter: ^a}, want: "a=1\nb=2\na=3\nnew\nend", msg: line added}
      - {args: {line: new, insertbefore: ^a, firstmatch: true}, want: "new\na=1\nb=2\na=3\nend", msg: line added}
      - {args: {line: new, insertbefore: BOF}, want: "new\na=1\nb=2\na=3\nend", msg: line added}
      - {args: {line: new, insertbefore: ^z}, want: "a=1\nb=2\na=3\nend\nnew\n", msg: line added}
      - {args: {line: '\2=\1', regexp: '^(b)=(\d)$', backrefs: true}, want: "a=1\n2=b\na=3\nend", msg: line replaced}
      - {args: {line: new, regexp: ^z, backrefs: true}, want: "a=1\nb=2\na=3\nend", msg: ""}
      - {args: {regexp: ^a, state: absent}, want: "b=2\nend", msg: 2 line.s. removed}
      - {args: {line: end, state: absent}, want: "a=1\nb=2\na=3\n", msg: 1 line.s. removed}
  tasks:
    - tempfile: {state: directory}
      register: scratch
    - shell: for i in $(seq 0 {{ cases | length }}); do printf 'a=1\nb=2\na=3\nend' > $i; done
      args: {chdir: "{{ tmp }}"}
    - lineinfile: "{{ item.args | combine({'path': tmp ~ '/' ~ i}) }}"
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
    - lineinfile: {path: "{{ tmp }}/sub/new", line: only, create: true, mode: "0600"}
      register: created
    - lineinfile: {path: "{{ tmp }}/sub/new", line: only, mode: "0640"}
      register: remoded
    - lineinfile: {path: "{{ tmp }}/sub/new", line: more, backup: true}
      register: backed_up
    - lineinfile: {path: "{{ tmp }}/sub/new", line: never}
      check_mode: true
      register: foreseen
    - lineinfile: {path: "{{ tmp }}/{{ item }}", line: x, validate: "false %s"}
      loop: [absent, sub, sub/new]
      register: refused
      ignore_errors: true
    - assert:
        that:
          - edits.results[12].found == 2 and edits.results[0].backup == ''
          - created.msg == 'line added and ownership, perms or SE linux context changed'
          - remoded is changed and remoded.msg == 'ownership, perms or SE linux context changed'
          - lookup('file', backed_up.backup) == 'only' and lookup('file', tmp ~ '/sub/new').split() == ['only', 'more'] and foreseen is changed
          - refused.results[0].rc == 257 and refused.results[1].rc == 256 and refused.results[2].msg is match('failed to validate')
    - file: {path: "{{ tmp }}", state: absent}
