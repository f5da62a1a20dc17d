- hosts: localhost
  gather_facts: false
  ignore_errors: true
  vars: {tmp: "{{ scratch.path }}", newer: "{{ ansible_version.minor > 18 }}"}
  tasks:
    - {tempfile: {state: directory}, register: scratch}
    - {shell: echo $0, vars: {ansible_shell_executable: /bin/../bin/sh}, register: chosen}
    - {command: {cmd: "true", creates: "{{ playbook_dir }}/list.yml/"}, register: no_folder}
    - {command: {cmd: "true", chdir: "{{ tmp }}/none"}, register: lost}
    - {command: no-such-program, register: missing}
    - {command: "true", delegate_to: "{{ '' }}", register: nameless}
    - {script: {cmd: hello.sh, chdir: /no/such}, register: scripted}
    - {include_vars: list.yml, register: listed}
    - {slurp: {src: "{{ tmp }}/none"}, register: slurped}
    - {file: {path: "{{ tmp }}/link", src: "{{ tmp }}/none", state: link}, register: linked}
    - {find: {paths: "{{ tmp }}/none"}, register: found}
    - {copy: {src: one, dest: "{{ tmp }}"}, register: single}
    - {copy: {src: one/only.txt, dest: "{{ tmp }}/one/"}, register: same}
    - {template: {src: undefined.j2, dest: "{{ tmp }}/t"}, register: rendered}
    - {assert: {that: nope}, register: asserted}
    - {set_fact: {a-b: 1}, register: misnamed}
    - {debug: , loop: "{{ 3 }}", register: looping}
    - {debug: {msg: "{{ lookup('pipe', 'exit 3') }}"}, register: looked}
    - {debug: {msg: "{{ lookup('password', '/dev/null bogus=1') }}"}, register: generated}
    - {copy: {content: "a\r\nb\r\n", dest: "{{ tmp }}/crlf"}}
    - {lineinfile: {path: "{{ tmp }}/crlf", line: b}, register: has_line}
    - {replace: {path: "{{ tmp }}/crlf", regexp: ^a$, replace: z}}
    - {slurp: {src: "{{ tmp }}/crlf"}, register: crlf}
    - file: {path: "{{ tmp }}", state: absent}
    - ignore_errors: false
      block:
        - assert:
            that:
              - chosen.stdout == '/bin/../bin/sh' and no_folder is changed
              - "'Empty hostname produced from delegate_to' in nameless.msg"
              - scripted.rc > 0 and scripted.msg == 'non-zero return code'
              - "'must be stored as a dictionary/hash' in listed.message"
              - "'diff' not in linked and 'path due to this access issue' in found.warnings[0]"
              - "'Unrecognized parameter(s) given to password lookup: bogus' in generated.msg"
              - has_line.changed != newer and (crlf.content | b64decode).splitlines() == (['z', 'b'] if newer else ['a', 'b'])
              - single is changed and single.dest == tmp ~ '/one/only.txt' and single.size == 2
        - when: not newer
          assert:
            that:
              - "'Unable to change directory before execution: [Errno 2] No such file or directory' in lost.msg"
              - slurped.msg is match('file not found') and '"force=yes"' in linked.msg and same.diff is mapping
              - "\"AnsibleUndefinedVariable: 'nope' is undefined\" in rendered.msg"
              - "\"The conditional check 'nope' failed. The error was: error while evaluating conditional (nope)\" in asserted.msg"
              - "\"An unhandled exception occurred while running the lookup plugin 'pipe'\" in looked.msg"
        - when: newer
          assert:
            that:
              - "'Unable to change directory before execution.' in lost.msg and 'Error executing command.' in missing.msg"
              - slurped.msg is match('File not found') and "'force=yes'" in linked.msg and same.diff == []
              - "'Error while evaluating conditional' in asserted.msg"
              - "\"Invalid variable name 'a-b'.\" in misnamed.msg"
              - "\"The `loop` value must resolve to a 'list', not 'int'\" in looping.msg"
              - "\"The lookup plugin 'pipe' failed\" in looked.msg"
