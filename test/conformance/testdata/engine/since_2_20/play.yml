- name: The arguments that 2.19 and 2.20 added
  hosts: localhost
  gather_facts: false
  vars: {ansible_managed: mine}
  tasks:
    - when: ansible_version.minor > 18
      block:
        - {tempfile: {state: directory}, register: tmp}
        - lineinfile: {path: "{{ tmp.path }}/f", line: é, create: true, encoding: latin-1}
        - blockinfile: {path: "{{ tmp.path }}/f", block: ü, marker: "{mark}", insertbefore: é, encoding: latin-1}
        - {slurp: {src: "{{ tmp.path }}/f"}, register: read}
        - {find: {paths: "{{ tmp.path }}", get_checksum: true, checksum_algorithm: md5}, register: found}
        - {stat: {path: "{{ tmp.path }}/f", checksum_algorithm: md5, get_selinux_context: true}, register: seen}
        - file: {path: "{{ tmp.path }}", state: absent}
        - assert:
            that:
              - read.content | b64decode('latin-1') == 'BEGIN\nü\nEND\né\n'
              - found.files[0].checksum == seen.stat.checksum and seen.stat.selinux_context == [none, none, none]
              - lookup('template', 'managed.j2') == '# mine'
              - lookup('password', '/dev/null', encrypt='apr_md5_crypt') is match('[$]apr1')
