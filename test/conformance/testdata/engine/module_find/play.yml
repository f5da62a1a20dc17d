- name: Each filter of find, and wait_for on files
  hosts: localhost
  gather_facts: false
  vars: {tmp: "{{ scratch.path }}"}
  pre_tasks:
    - tempfile: {state: directory}
      register: scratch
  post_tasks:
    - file: {path: "{{ tmp }}", state: absent}
  tasks:
    - shell: |
        mkdir -p sub/deep .hidden
        printf 'alpha\nbeta 42\n' > a.txt; printf '%2000s' x > big.log; touch sub/b.txt sub/deep/c.txt .dot .hidden/d.txt
        ln -s sub link; chmod 644 a.txt; chmod 600 big.log; touch -t 200001010000 big.log
      args: {chdir: "{{ tmp }}"}
    - find: "{{ {'paths': tmp} | combine(item.args) }}"
      loop:
        - {args: {}, want: [a.txt, big.log]}
        - {args: {hidden: true, excludes: "*.log,a*"}, want: [.dot]}
        - {args: {recurse: true, patterns: "[!a].t?t"}, want: [b.txt, c.txt, d.txt]}
        - {args: {recurse: true, depth: 2, follow: true, patterns: "[bc].txt"}, want: [b.txt, b.txt]}
        - {args: {file_type: directory, recurse: true}, want: [deep, sub]}
        - {args: {file_type: link}, want: [link]}
        - {args: {use_regex: true, patterns: 'b.g|txt'}, want: [big.log]}
        - {args: {contains: 'beta \d'}, want: [a.txt]}
        - {args: {contains: '42'}, want: []}
        - {args: {contains: 'ha\nbe', read_whole_file: true}, want: [a.txt]}
        - {args: {size: 1k, age: 2w}, want: [big.log]}
        - {args: {size: "-1k", age: "-1h", get_checksum: true}, want: [a.txt]}
        - {args: {mode: "u=rw"}, want: [big.log]}
        - {args: {mode: "044", exact_mode: false}, want: [a.txt]}
      register: found
    - assert: {that: "item.files | map(attribute='path') | map('basename') | sort == item.item.want"}
      loop: "{{ found.results }}"
      loop_control: {label: "{{ item.item }}"}
    - find: {paths: "{{ tmp }}/absent"}
      register: nowhere
    - wait_for: {path: "{{ tmp }}/a.txt", search_regex: '^(\w+) (?P<number>\d+)$'}
      register: searched
    - wait_for: {path: "{{ tmp }}/absent", state: absent}
    - wait_for: {timeout: 0}
      register: slept
    - wait_for: {path: "{{ tmp }}/absent", timeout: 1}
      register: late
      ignore_errors: true
    - assert:
        that:
          - found.results[0].examined == 6 and found.results[0].matched == 2 and found.results[0].msg == 'All paths examined'
          - found.results[11].files[0].checksum == lookup('file', tmp ~ '/a.txt', rstrip=false) | hash('sha1')
          - nowhere.matched == 0 and nowhere.skipped_paths | list == [tmp ~ '/absent']
          - "searched.match_groups == ['beta', '42'] and searched.match_groupdict == {'number': '42'} and searched.size == 14"
          - slept.state == 'started' and slept.port is none and slept is not changed
          - late.msg == 'Timeout when waiting for file ' ~ tmp ~ '/absent' and late.elapsed >= 1
