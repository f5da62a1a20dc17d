- name: What 2.18 added. 2.17 has none of it, so the answers are those of 2.20
  hosts: localhost
  gather_facts: false
  vars:
    checks:
      - (playbook_dir ~ '/sealed.txt') is vaulted_file and (playbook_dir ~ '/play.yml') is not vaulted_file
      - "'/dev/null' is not vaulted_file"
      - lookup('ini', 'share', file='settings.ini', section='a', interpolation=false) == '%(whole)s 5%'
      - lookup('ini', 'share', file='settings.ini', section='a', errors='ignore') is none
      - lookup('csvfile', file='settings.ini', errors='ignore') is none
      - cut is timedout and cut.timedout.period == 1 and absent is not timedout
      - absent is failed and 'Cannot test if the file' in absent.msg
  tasks:
    - pause: {seconds: 5}
      timeout: 1
      register: cut
      ignore_errors: true
    - debug: {msg: "{{ '/no/such' is vaulted_file }}"}
      register: absent
      ignore_errors: true
    - assert: {that: "{{ checks if ansible_version.minor > 17 else [] }}"}
