- name: What replace changes, and between which bounds
  hosts: localhost
  gather_facts: false
  vars:
    tmp: "{{ scratch.path }}"
    cases:
      - {args: {regexp: '^a=(\d)$', replace: 'A\1'}, want: "A1\nb=2\nA3\nend", msg: 2 replacements made}
      - {args: {regexp: '=\d\n'}, want: abaend, msg: 3 replacements made}
      - {args: {regexp: a, replace: a}, want: "a=1\nb=2\na=3\nend", msg: ""}
      - {args: {regexp: a, replace: z, after: b=}, want: "a=1\nb=2\nz=3\nend", msg: 1 replacements made}
      - {args: {regexp: a, replace: z, before: b=}, want: "z=1\nb=2\na=3\nend", msg: 1 replacements made}
      - {args: {regexp: '\d', replace: z, after: "1", before: a}, want: "a=1\nb=z\na=3\nend", msg: 1 replacements made}
      - {args: {regexp: a, after: absent}, want: "a=1\nb=2\na=3\nend", msg: Pattern for before/after .*}
  tasks:
    - tempfile: {state: directory}
      register: scratch
    - shell: for i in $(seq 0 {{ cases | length }}); do printf 'a=1\nb=2\na=3\nend' > $i; done
      args: {chdir: "{{ tmp }}"}
    - replace: "{{ item.args | combine({'path': tmp ~ '/' ~ i}) }}"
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
    - replace: {path: "{{ tmp }}/{{ item.0 }}", regexp: a, replace: "{{ item.1 }}"}
      loop: [[absent, x], [2, '\3']]
      register: refused
      ignore_errors: true
    - assert:
        that:
          - edits.results[0].rc == 0 and refused.results[0].rc == 257 and refused.results[1] is failed
    - file: {path: "{{ tmp }}", state: absent}
