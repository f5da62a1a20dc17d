- name: Each state of file, and stat's view of it
  hosts: localhost
  gather_facts: false
  vars: {newer: "{{ ansible_version.minor > 18 }}", tmp: "{{ scratch.path }}"}
  pre_tasks:
    - tempfile: {state: directory}
      register: scratch
  post_tasks:
    - file: {path: "{{ tmp }}", state: absent}
  tasks:
    - file: {path: "{{ tmp }}/a/b", state: directory, mode: "0710"}
      register: made
    - file: {path: "{{ tmp }}/a/f", state: touch, mode: "0644", modification_time: "202001020304.05", access_time: preserve}
      loop: [1, 2]
      register: touched
    - file: {path: "{{ tmp }}/a/f", mode: "{{ item }}"}
      loop: ["u+x,g=u,o-r", "a=,u+rwX", 0640, "640", "ug+s,o=g"]
      register: modes
    - file: {path: "{{ tmp }}/a", recurse: true, mode: "u=rwX,go=rX"}
      loop: [1, 2]
      register: recursed
    - file: {src: "{{ item }}", dest: "{{ tmp }}/link", state: link}
      loop: [a, a, a/f]
      register: linked
    - file: {src: "{{ tmp }}/a/f", dest: "{{ tmp }}/hard", state: hard}
      loop: [1, 2]
      register: hard
    - file: {src: nowhere, dest: "{{ tmp }}/dangling", state: link, force: true, follow: false}
    - file: {path: "{{ tmp }}/{{ item.0 }}", state: "{{ item.1 }}"}
      loop: [[new, directory], [a, absent], [new, touch]]
      check_mode: true
      register: foreseen
    - file: {path: "{{ tmp }}/{{ item.path }}", state: "{{ item.state }}", src: "{{ item.src | default(omit) }}", mode: "{{ item.mode | default(omit) }}"}
      loop:
        - {path: absent, state: file}
        - {path: hard, state: directory}
        - {path: hard, state: link, src: a}
        - {path: new, state: link, src: nowhere}
        - {path: hard, state: file, mode: "u=q"}
      register: refused
      ignore_errors: true
    - stat: {path: "{{ tmp }}/{{ item.0 }}", follow: "{{ item.1 }}", checksum_algorithm: sha256}
      loop: [[link, false], [link, true], [a/b, false], [dangling, false], [dangling, true], [new, false]]
      register: stats
    - set_fact: {s: "{{ stats.results | map(attribute='stat') | list }}"}
    - assert:
        that:
          - made.state == 'directory' and made.mode == '0710' and made.path == tmp ~ '/a/b' and (newer or made.diff.before.state == 'absent')
          - touched.results | map(attribute='changed') | list == [true, false] and touched.results[0].dest == tmp ~ '/a/f'
          - modes.results | map(attribute='mode') | list == ['0770', '0600', '0640', '0640', '06644']
          - modes.results | map(attribute='changed') | list == [true, true, true, false, true]
          - (recursed.results + hard.results) | map(attribute='changed') | list == [true, false] * 2
          - linked.results | map(attribute='changed') | list == [true, false, true] and linked.results[2].src == 'a/f'
          - linked.results[0].state == 'link' and hard.results[0].state == 'hard'
          - foreseen.results | map(attribute='changed') | list == [true] * 3
          - refused.results | reject('failed') | list == [] and refused.results[0].state == 'absent'
          - refused.results[0].msg == 'file (' ~ tmp ~ '/absent) is absent, cannot continue'
          - refused.results[1].msg == tmp ~ '/hard already exists as a hard'
          - s[0].islnk and s[0].lnk_target == 'a/f' and s[0].lnk_source == tmp | realpath ~ '/a/f' and 'checksum' not in s[0]
          - s[1].isreg and s[1].nlink == 2 and s[1].mode == '0644' and s[1].checksum == '' | hash('sha256')
          - s[1].rusr and s[1].wusr and not s[1].xusr and s[1].rgrp and not s[1].woth and s[1].readable and not s[1].executable
          - s[1].mtime is float and '%Y%m%d%H%M.%S' | strftime(s[1].mtime) == '202001020304.05'
          - s[2].isdir and s[2].mode == '0755' and s[2].uid == made.uid
          - s[3].exists and not s[4].exists and not s[5].exists
