- name: A local host from an INI inventory
  hosts: site:!far
  gather_facts: false
  tasks:
    - set_fact: {trail: "{{ trail | default([]) + [[count, flag, word, text, ports, line, level, ratio, quoted, everywhere, from_all, level_file, own]] }}"}
    - set_fact: {trail: "{{ trail | default([]) + [[inventory_hostname, group_names, groups.site, groups.far, groups | list, inventory_dir | basename, ansible_play_hosts]] }}"}
    - set_fact: {trail: "{{ trail | default([]) + [[hostvars | list, hostvars.self.own, hostvars['db01.example.com'].level, hostvars.localhost.from_all]] }}"}
    - set_fact: {handed: over}
      delegate_to: localhost
      delegate_facts: true
    - set_fact: {trail: "{{ trail | default([]) + [[handed is defined, hostvars.localhost.handed]] }}"}
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        want:
          - [3, true, 'yes', two words, [80, 443], host, web, 1.5, '5', 'false', playbook, site, web-host]
          - [self, [site, web], [self], [db01.example.com, db02.example.com], [all, ungrouped, web, far, site], inventory, [self]]
          - [[self, db01.example.com, db02.example.com], web-host, all, playbook]
          - [false, over]
