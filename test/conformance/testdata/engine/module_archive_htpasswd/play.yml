- hosts: localhost
  gather_facts: false
  vars:
    tmp: "{{ work.path }}"
  tasks:
    - tempfile: {state: directory}
      register: work
    - shell: mkdir -p site/css out && echo page >site/index.html && echo style >site/css/a.css
      args: {chdir: "{{ tmp }}"}
    - community.general.archive: {path: "{{ tmp }}/site", dest: "{{ tmp }}/site.{{ item }}", format: "{{ item }}"}
      loop: [gz, gz, bz2, zip, zip]
      register: packed
    - unarchive: {src: "{{ tmp }}/site.{{ item }}", dest: "{{ tmp }}/out", remote_src: true, list_files: true}
      loop: [gz, bz2, zip]
      register: unpacked
    - community.general.archive: {path: "{{ tmp }}/site/index.html", format: "{{ item }}"}
      loop: [gz, xz]
      register: compressed
    - command: gzip -dc {{ tmp }}/site/index.html.gz
      register: read
    - assert:
        that:
          - packed.results | map(attribute='changed') | list == [true, false, true, true, false]
          - unpacked.results | map(attribute='files') | map('sort') | unique | list == [['site/css/', 'site/css/a.css', 'site/index.html']]
          - lookup('file', tmp ~ '/out/site/css/a.css') == 'style'
          - compressed.results | map(attribute='dest_state') | list == ['compress', 'compress'] and read.stdout == 'page'

    # These hashes of "secret" were made by openssl passwd and by passlib.
    - copy:
        dest: "{{ tmp }}/users"
        content: |
          # Who may look
          apr:$apr1$EmPnZGec$14FdM2OXMnuYzfiZh9bYw/
          sha:$6$nXBdRkIVzjo4JeSz$iOFzPmeokLCsdTUAMmn2J7LJiFZa7IvaXgEpdqVm7C0GGA.GVstaG0OTNCkSFUdtnyJi.CHFQ4YJNahCaY7dw0
          blow:$2y$04$HjXvRXd1U2aOvWW1bGY5FO.4yi3SlZblVqa5A/R3tNdwNGPJGgcfy
    - community.general.htpasswd: "{{ {'path': tmp ~ '/users', 'password': 'secret'} | combine(item) }}"
      loop:
        - {name: apr}
        - {name: sha, hash_scheme: sha512_crypt}
        - {name: blow}
        - {name: apr, password: other}
        - {name: apr, password: other}
        - {name: new}
        - {name: blow, state: absent}
      register: users
    - assert:
        that:
          - users.results | map(attribute='msg') | list == ['apr already present', 'sha already present', 'blow already present',
            'Add/update apr', 'apr already present', 'Add/update new', 'Remove blow']
          - lookup('file', tmp ~ '/users') is match('# Who may look\napr:[$]apr1[$].{31}\nsha:[$]6[$].*\nnew:[$]apr1[$].{31}$')
    - file: {path: "{{ tmp }}", state: absent}
