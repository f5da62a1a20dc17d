# Recorded with Helm 3.19 on the PATH. Helm 4.2 printed default.yaml and chosen.yaml; versions differ in blank lines.
- hosts: localhost
  gather_facts: false
  tasks:
    - tempfile: {state: directory}
      register: work
    - community.general.archive: {path: "{{ playbook_dir }}/shop", dest: "{{ work.path }}/shop.tgz"}
    - kubernetes.core.helm_template: {chart_ref: "{{ item }}"}
      loop: [shop, "{{ work.path }}/shop.tgz"]
      register: plain
    - assert:
        that:
          - item is changed and item.rc == 0 and item.stderr == ''
          - item.stdout_lines | select | list == lookup('file', 'default.yaml').splitlines() | select | list
      loop: "{{ plain.results }}"

    - kubernetes.core.helm_template:
        chart_ref: ./shop
        name: web
        release_namespace: prod
        include_crds: true
        disable_hook: true
        values_files: [values.yml]
        values: {replicas: 3, dropped: null, big: 10000000, store: {enabled: false}, text: !unsafe "{{ .Chart.Name }}"}
        set_values:
          - {value: "size=7", value_type: string}
          - {value: "size=small,list[1]=true"}
          - {value: 'json={"a": [1]}', value_type: json}
          - {value: "file=shop/files/motd.txt", value_type: file}
      register: chosen
    - assert: {that: "chosen.stdout_lines | select | list == lookup('file', 'chosen.yaml').splitlines() | select | list"}

    - name: Values arrive whole, and a set is read as a shell's word
      kubernetes.core.helm_template:
        chart_ref: shop
        show_only: [templates/settings.yaml]
        values: {odd: "a\x7f\x85b \u2028 c\x9f"}
        set_values:
          - {value: "spaced='a b'"}
          - {value: "quoted=\"7\",bare='8'", value_type: string}
          - {value: 'notes.example\\.com/a=b'}
          - {value: 'notes."example\.com/c"=d'}
      register: spelled
    - assert:
        that:
          - got.odd == odd and got.spaced == 'a b' and got.quoted == '"7"' and got.bare == '8'
          - "got.notes == {'example.com/a': 'b', 'example.com/c': 'd'}"
      vars:
        got: "{{ (spelled.stdout | from_yaml_all | last).data['values'] | from_json }}"
        odd: "a\x7f\x85b \u2028 c\x9f"

    - kubernetes.core.helm_template: {chart_ref: shop, show_only: ["charts/*/templates/*", templates/settings.yaml]}
      register: some
    - assert: {that: "some.stdout | from_yaml_all | map(attribute='kind') | list == ['Service', 'ServiceAccount', 'ConfigMap']"}

    - kubernetes.core.helm_template: {chart_ref: shop, output_dir: "{{ work.path }}/out"}
      register: written
    - assert:
        that:
          - written.stdout_lines[0] == 'wrote ' ~ work.path ~ '/out/shop/templates/settings.yaml'
          - lookup('file', work.path ~ '/out/shop/templates/settings.yaml') | from_yaml_all | map(attribute='kind') | list == ['ServiceAccount', 'ConfigMap']

    - kubernetes.core.helm_template: {chart_ref: shop}
      check_mode: true
      register: checked
    - assert: {that: [checked is changed, checked.stdout == '']}

    - kubernetes.core.helm_template: "{{ {'chart_ref': 'shop'} | combine(item.args) }}"
      loop:
        - {args: {values: {replicas: -1}}, says: "at '/replicas': minimum: got -1, want 0"}
        - {args: {values: {store: {port: high}}}, says: "store:\n- at '/port': got string, want integer"}
        - {args: {values: {greeting: bye}}, says: "execution error at (shop/templates/settings.yaml:1:38): that is no greeting"}
        - {args: {chart_ref: ./none}, says: 'path "./none" not found'}
        - {args: {chart_ref: shop/charts/common}, says: library charts are not installable}
        - {args: {chart_ref: shop/crds}, says: Chart.yaml file is missing}
        - {args: {name: Web}, says: invalid release name}
        - {args: {show_only: [templates/none.yaml]}, says: could not find template templates/none.yaml in chart}
        - {args: {values_files: [none.yml]}, says: "open none.yml: no such file or directory"}
      register: refused
      ignore_errors: true
    - assert:
        that:
          - item is failed and item.msg is match('Failure when executing Helm command')
          - item.item.says in item.msg and item.item.says in item.stderr
      loop: "{{ refused.results }}"
    - file: {path: "{{ work.path }}", state: absent}
