- name: Lookups that read files and run programs
  hosts: localhost
  gather_facts: false
  vars: {newer: "{{ ansible_version.minor > 18 }}", tmp: "{{ scratch.path }}"}
  pre_tasks:
    - tempfile: {state: directory}
      register: scratch
  post_tasks:
    - file: {path: "{{ tmp }}", state: absent}
  tasks:
    - set_fact:
        kept: "{{ lookup('password', tmp ~ '/new/pw chars=digits,,x length=30') }}"
        hashed: "{{ lookup('password', tmp ~ '/salted', encrypt='sha512_crypt') }}"
    - stat: {path: "{{ tmp }}/new/pw"}
      register: stored
    - template: {src: "{{ item }}", dest: "{{ tmp }}/found"}
      with_first_found: [absent.j2, angle.j2]
    - assert:
        that:
          - kept is match('[0-9,x]{30}$') and kept == lookup('password', tmp ~ '/new/pw') and stored.stat.mode == '0600'
          - hashed == lookup('password', tmp ~ '/salted', encrypt='sha512_crypt') and hashed is match('[$]6[$]')
          - lookup('file', tmp ~ '/salted') is match('[^ ]{20} salt=[^ ]{16}$')
          - lookup('template', 'angle.j2', variable_start_string='<<', variable_end_string='>>', comment_start_string='<#', comment_end_string='#>') | trim == '2 angle.j2'
          - lookup('unvault', 'table.tsv') == lookup('file', 'table.tsv', rstrip=false)
          - query('fileglob', '*.[it]??') | map('basename') | sort == ['settings.ini', 'table.tsv'] and query('fileglob', 'absent/*') == []
          - lookup('first_found', files=['absent', 'table.tsv'], paths=['elsewhere', 'files']) == playbook_dir ~ '/files/table.tsv'
          - "query('first_found', {'files': 'absent,table.csv', 'skip': true}) | map('basename') == ([] if newer else ['table.csv']) and query('first_found', 'absent', skip=true) == []"
          - lookup('ini', 'USER', file='settings.ini', section='db') == 'admin'
          - lookup('ini', 'url section=db file=settings.ini') == 'admin@here 100%'
          - lookup('ini', 'long', file='settings.ini', section='db').splitlines() == ['one', 'two ; kept']
          - lookup('ini', 'absent', file='settings.ini', section='db', default='none') == 'none'
          - query('ini', 'u.*', file='settings.ini', section='db', re=true) == ['admin', 'admin@here 100%']
          - lookup('ini', 'user', file='settings.ini', section='db', case_sensitive=true) == ''
          - lookup('ini', 'user', file='settings.ini', section='absent', errors='ignore') is none
          - lookup('ini', 'app.name', type='properties', file='app.properties') == 'demo app'
          - lookup('csvfile', 'b', file='table.tsv') == '2' and query('csvfile', 'z', file='table.tsv') == []
          - lookup('csvfile', 'two words file=table.csv delimiter=, col=2') == 'x, "y"'
          - lookup('csvfile', '1', file='table.csv', delimiter=',', keycol=1, col=0) == 'one'
          - lookup('csvfile', 'z', file='table.tsv', default='none') == 'none'
          - query('lines', 'echo a; echo; echo b', 'echo c') == ['a', '', 'b', 'c']
          - lookup('config', 'DEFAULT_HASH_BEHAVIOUR') == 'replace' and query('config', 'NO_SUCH_SETTING', on_missing='skip') == []
          - query('inventory_hostnames', 'localhost') == ['localhost'] and query('inventory_hostnames', 'absent') == []
