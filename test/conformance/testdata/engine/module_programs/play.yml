- name: command, shell, raw and script
  hosts: localhost
  gather_facts: false
  vars: {newer: "{{ ansible_version.minor > 18 }}", tmp: "{{ scratch.path }}"}
  pre_tasks:
    - tempfile: {state: directory}
      register: scratch
  post_tasks:
    - file: {path: "{{ tmp }}", state: absent}
  tasks:
    - command: printf '%s|' $WORD "${WORD}s" $NEVER_SET a\ b
      environment: {WORD: cat}
      register: expanded
    - command: {cmd: echo $WORD, expand_argument_vars: false}
      environment: {WORD: cat}
      register: literal
    - command: pwd
      register: where
    - shell: {cmd: "cat; echo; echo", stdin: in, stdin_add_newline: false, strip_empty_ends: false}
      register: unstripped
    - command: echo x removes={{ tmp }}/*.gone
      register: needless
    - command: echo x creates={{ tmp }}/new
      check_mode: true
      register: foreseen
    - raw: echo one; echo two
      register: raw
    - script: greet.sh "big world"
      environment: {WORD: cat}
      register: greeted
    - script: {cmd: greet.sh, executable: /bin/sh, chdir: "{{ tmp }}"}
      register: moved
    - script: greet.sh creates={{ tmp }}
      register: guarded
    - ignore_errors: true
      block:
        - shell: kill -TERM $$
          register: killed
        - command: conformance-no-such-program "a b"
          register: absent
        - command: {cmd: ls, chdir: "{{ tmp }}/absent"}
          register: lost
        - command: {cmd: ls, argv: [ls]}
          register: twice
        - command: {cmd: " "}
          register: blank
        - raw: exit 3
          register: raw_failed
    - assert:
        that:
          - expanded.stdout == 'cat|cats|$NEVER_SET|a b|' and expanded.cmd[2] == '$WORD' and literal.stdout == '$WORD'
          - expanded.msg == '' and expanded.delta is match('0:00:[0-9]{2}[.][0-9]{6}$') and expanded.start <= expanded.end
          - where.stdout == playbook_dir and unstripped.stdout_lines == ['in', ''] and unstripped.stdout | length == 4
          - needless is not changed and needless.stdout == 'skipped, since ' ~ tmp ~ '/*.gone does not exist' and needless.start is none
          - foreseen is changed and foreseen is not skipped and foreseen.msg == 'Command would have run if not in check mode'
          - raw is changed and raw.stdout_lines == ['one', 'two'] and raw.stdout | length == 8
          - greeted is changed and greeted.stdout_lines[0] == 'hello big world, cat' and moved.stdout_lines[1] == tmp
          - guarded is skipped
          - killed.rc == -15 and killed is changed and killed.msg == 'non-zero return code'
          - (newer or absent.msg == "[Errno 2] No such file or directory" ~ ":" ~ " b'conformance-no-such-program'") and absent is not changed
          - absent.cmd == "conformance-no-such-program 'a b'"
          - lost.msg is match('Unable to change directory') and (twice.failed if newer else twice.rc == 256) and (blank.failed if newer else blank.msg == 'no command given')
          - raw_failed is failed and raw_failed.rc == 3
