- name: Pods become hosts
  hosts: localhost
  gather_facts: false
  collections: [kubernetes.core]
  tasks:
    - import_tasks: pod.yml
    - add_host: {name: web, groups: pods, ansible_connection: kubectl, ansible_kubectl_namespace: "{{ ns }}"}
    - add_host: {name: side, groups: pods, ansible_connection: community.okd.oc, ansible_oc_namespace: "{{ ns }}", ansible_oc_pod: web, ansible_oc_container: bare}
    - add_host: {name: absent, ansible_connection: kubernetes.core.kubectl, ansible_kubectl_namespace: "{{ ns }}"}
    - raw: echo "$CONTAINER"; echo oops >&2
      delegate_to: web
      register: delegated
    - {raw: "true", delegate_to: absent, register: raw_absent, ignore_errors: true}
    - {command: "true", delegate_to: absent, register: command_absent, ignore_unreachable: true}
    - assert:
        that:
          - delegated.stdout_lines == ['main'] and delegated.stderr_lines == ['oops']
          - raw_absent.rc == 1 and command_absent is unreachable
    - file: {path: "{{ here }}/tree/empty", state: directory}
    - shell: head -c 300000 /dev/urandom > {{ here }}/tree/noise

- name: Each container takes its turn
  hosts: pods
  tasks:
    - {shell: echo "$CONTAINER", register: container}
    - assert: {that: "[hostvars.web.container.stdout, hostvars.side.container.stdout] == ['main', 'bare']"}

- name: Commands
  hosts: web
  gather_facts: false
  vars:
    odd: "it's \"a\"\n$(exit 9) `b` \\n %s\n\nend"
  tasks:
    - {command: {argv: [printf, "%s|", "{{ odd }}", "$CONTAINER", "${NOT_SET}", "~/x", ""]}, register: words}
    - {shell: {cmd: 'cat; printf %s "$ODD"; exit 3', stdin: "a\nb"}, environment: {ODD: "{{ odd }}"}, register: fed, ignore_errors: true}
    - {command: no-such-program, register: missing, ignore_errors: true}
    - {command: {cmd: pwd, chdir: /usr}, register: moved}
    - {command: {cmd: pwd, chdir: /no/such}, register: lost, ignore_errors: true}
    - {command: {cmd: touch "made here", creates: "made h*"}, register: first}
    - {command: {cmd: touch "made here", creates: "made h*"}, register: second}
    - {command: {cmd: "false", removes: gone}, register: needless}
    - {script: {cmd: "greet.sh 'two words'", chdir: /usr}, environment: {FLAVOUR: mint}, register: scripted}
    - assert:
        that:
          - words.stdout == odd + '|main|${NOT_SET}|' + lookup('env', 'HOME') + '/x||'
          - fed.rc == 3 and fed.stdout == 'a\nb\n' + odd and fed.msg == 'non-zero return code'
          - missing.rc == 2 and 'No such file or directory' in missing.msg
          - moved.stdout == '/usr' and 'Unable to change directory' in lost.msg
          - first is changed and second is not changed and needless is not changed
          - (remote + '/made here') is file
          - scripted.stdout_lines == ['main two words mint /usr']

- name: Files
  hosts: web
  gather_facts: false
  tasks:
    - {copy: {content: "one\n", dest: "{{ remote }}/a b", mode: "0600"}, register: copied}
    - {copy: {content: "one\n", dest: "{{ remote }}/a b", mode: "0600"}, register: same}
    - {copy: {content: "one\n", dest: "{{ remote }}/a b", mode: g+r}, register: opened}
    - {copy: {content: "two\n", dest: "{{ remote }}/a b"}, check_mode: true, diff: true, register: checked}
    - {copy: {content: "two\n", dest: "{{ remote }}/a b", force: false}, register: unforced}
    - {copy: {content: "two\n", dest: "{{ remote }}/a b", validate: "grep -q one %s"}, register: invalid, ignore_errors: true}
    - {copy: {content: "three\n", dest: "{{ remote }}/a b", validate: "grep -q three %s", backup: true}, register: valid}
    - {copy: {src: "{{ remote }}/a b", dest: "{{ remote }}/there", remote_src: true}, register: there}
    - {copy: {content: x, dest: "{{ remote }}/no/such"}, register: homeless, ignore_errors: true}
    - {template: {src: conf.j2, dest: "{{ remote }}/etc/", mode: "0640"}, register: rendered}
    - {copy: {src: "{{ here }}/tree", dest: "{{ remote }}"}, register: tree}
    - {copy: {src: "{{ here }}/tree", dest: "{{ remote }}"}, register: same_tree}
    - {slurp: {src: "{{ remote }}/etc/conf.j2"}, register: slurped}
    - {slurp: {src: "{{ remote }}/gone"}, register: gone, ignore_errors: true}
    - {fetch: {src: "{{ remote }}/tree/noise", dest: "{{ here }}/got"}, register: fetched}
    - {fetch: {src: "{{ remote }}/tree/noise", dest: "{{ here }}/got"}, register: same_fetch}
    - {stat: {path: "{{ here }}/tree/noise"}, delegate_to: localhost, register: noise}
    - assert:
        that:
          - copied is changed and copied.mode == '0600' and copied.size == 4 and copied.checksum == 'one\n' | hash('sha1')
          - same is not changed and opened is changed and opened.mode == '0640'
          - checked is changed and checked.diff[0].before == 'one\n' and unforced is not changed
          - invalid.msg == 'failed to validate' and invalid.exit_status == 1
          - valid.mode == '0640' and lookup('file', valid.backup_file) == 'one' and lookup('file', remote + '/there') == 'three'
          - "'does not exist' in homeless.msg"
          - rendered.mode == '0640' and slurped.content | b64decode == 'host=web\n'
          - tree is changed and same_tree is not changed and (remote + '/tree/empty') is directory
          - "'file not found' in gone.msg"
          - fetched.checksum == noise.stat.checksum and fetched.dest == here + '/got/web' + remote + '/tree/noise'
          - fetched is changed and same_fetch is not changed
          - query('fileglob', remote + '/.ansible*') == []
