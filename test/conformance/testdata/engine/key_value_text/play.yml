- name: Quotes, escapes and spacing in key=value text
  hosts: localhost
  gather_facts: false
  vars: {given: {msg: splat}, flag: true}
  tasks:
    - set_fact: a="x\ny" b='it"s' c=a=b d= e={{ 'p q' if flag else "r" }} f="{% if flag %}on it{% endif %}" g="\"q\"" h=a\\b
    - set_fact: {trail: "{{ trail | default([]) + [[a, b, c, d, e, f, g, h]] }}"}
    - set_fact: >
        i=1
        j="two
        lines"
    - set_fact: {trail: "{{ trail | default([]) + [[i, j]] }}"}
    - shell: |
        cat <<END
         one
          two   "a  b" k=v
        END
        echo a \
          b
      register: script
    - set_fact: {trail: "{{ trail | default([]) + [[script.cmd, script.stdout]] }}"}
    - shell: chdir=/ echo  $PWD x\=y   creates=/no/such/file z
      register: mixed
    - set_fact: {trail: "{{ trail | default([]) + [[mixed.cmd, mixed.stdout]] }}"}
    - debug: "{{ given }}"
      register: whole
    - debug:
      args: "{{ given }}"
      register: keyword
    - action: "{{ 'de' ~ 'bug' }} msg=computed"
      register: computed
    - action: {module: debug, args: {msg: nested}}
      register: nested
    - set_fact: {trail: "{{ trail | default([]) + [[whole.msg, keyword.msg, computed.msg, nested.msg]] }}"}
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        want:
          - ['x

    y', it"s, a=b, '', p q, on it, '"q"', a\b]
          - ['1', two lines]
          - ["cat <<END\none\n  two   \"a  b\" k=v\nEND\necho a  b\n", "one\n  two   \"a  b\" k=v\na b"]
          - [echo  $PWD x=y   z, / x=y z]
          - [splat, splat, computed, nested]
