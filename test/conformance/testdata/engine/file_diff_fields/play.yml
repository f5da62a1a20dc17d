- hosts: localhost
  gather_facts: false
  tasks:
    - tempfile: {state: directory}
      register: work
    - shell: mkdir full && touch a b full/x && ln -s a link
      args: {chdir: "{{ work.path }}"}
    - file: {path: "{{ work.path }}/link", src: b, state: link}
      register: relinked
      diff: "{{ ansible_version.minor >= 20 }}"
    - file: {path: "{{ work.path }}/a", modification_time: "200102030405.06"}
      register: dated
      diff: "{{ ansible_version.minor >= 20 }}"
    - file: {path: "{{ work.path }}/full", state: absent}
      register: removed
      diff: true
    - assert: {that: "{{ item }}"}
      loop:
        - relinked.diff.before.src is defined
        - dated.diff.after.mtime is defined
        - removed.diff.before.path_content is defined
    - file: {path: "{{ work.path }}", state: absent}
