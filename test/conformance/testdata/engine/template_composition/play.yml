- hosts: localhost
  gather_facts: false
  vars:
    newer: "{{ ansible_version.minor > 18 }}"
    app: shop
    numbers: [1, 2, 3]
    escaped: '{{ "a\nb" | length }}'
  tasks:
    - name: Templates include, import and extend one another
      set_fact:
        got:
          inherit: "{{ lookup('template', 'child.j2') }}"
          include: "{% for x in 'ab' %}{% include 'templates/parts/show.j2' %}{% endfor %}{{ leak is defined }}"
          include_alone: "{% set x = 1 %}{% include ['nope.j2', 'templates/parts/show.j2'] without context %}"
          include_templates_locals: "{% set x = '{{ app }}' %}{% include 'templates/parts/show.j2' %}"
          include_copies: "{% set ns = namespace() %}{% set numbers = [1] %}{% include 'templates/parts/change.j2' %} {{ numbers }} {{ ns.seen }}"
          search_path: "{{ lookup('template', 'parts/sibling.j2') }}"
          import: "{% import 'templates/macros.j2' as m %}{{ m.greet('a') }} {{ m.port }} {{ m._hidden is defined }} {{ m }}"
          from: "{% from 'templates/macros.j2' import greet as g, port, nope with context %}{{ g('a') }} {{ port }} {{ nope is defined }}"
          import_changes: "{% from 'templates/macros.j2' import add %}{{ add(numbers) }}v={{ numbers }}"
          escapes: "{{ lookup('template', 'escapes.j2') }}"
          plain: "{{ lookup('template', 'plain.j2') | string }}"
          types: >-
            {{ [lookup('template', 'json.j2'), lookup('template', 'list.j2'), lookup('template', 'list.j2', convert_data=false)] }}
          controls: "{% for n in range(9) %}{% if n is odd %}{% continue %}{% elif n > 4 %}{% break %}{% endif %}{{ n }}.{% endfor %}"
          break_and_else: "{% for n in numbers %}{% break %}{% else %}else{% endfor %}"
          vars_are_raw: "v{{ vars.escaped | string | length }}"
          hostvars_are_not_play_vars: "{{ hostvars.localhost.app is defined }}"

    - assert:
        that: got[item.key] == item.value
        fail_msg: "{{ item.key }} is {{ got[item.key] | to_json }}"
        quiet: true
      with_dict:
        inherit: "before <cmHHT|r1r2|T>\n"
        include: ashopbshopFalse
        include_alone: --
        include_templates_locals: "{{ ('{' ~ '{ app }}') if newer else 'shop' }}shop"
        include_copies: 2 [1] True
        search_path: -shop/-shop/parts/sibling.j2
        import: a@nowhere 80 False body
        from: a@shop 80 False
        import_changes: v=[1, 2, 3, 0]
        escapes: "34"
        plain: "[1, 2]\r\n"
        types: ["[1]", "{{ '[1]' | string if newer else [1] }}", "[1]"]
        controls: 0.2.4.
        break_and_else: else
        vars_are_raw: "v{{ 1 if newer else 21 }}"
        hostvars_are_not_play_vars: false

    - name: A fact keeps the mark of to_json, and loses its tuples
      set_fact:
        text: "{{ numbers | to_json }}"
        pairs: "{{ numbers | zip('ab') }}"

    - set_fact:
        again: "{{ text }}"
        printed: "v={{ pairs }}"
        first: "{{ pairs[0] }}"

    - assert:
        that:
          - again is string
          - printed == "v=[[1, 'a'], [2, 'b']]"
          - first == [1, 'a']
