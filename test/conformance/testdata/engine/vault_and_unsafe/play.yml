- name: Vault files, vault values and unsafe text
  hosts: localhost
  gather_facts: false
  vars_files: [secret.yml]
  vars:
    inline: !vault |
      $ANSIBLE_VAULT;1.1;AES256
      38663239306261373961376264613132346566646264383734353733626461646334313163663239
      6135623739393462616435383465366534623539343636610a376436353436396633613864343534
      65633735633634346566333932386436376261363461613762663634343531376566393839666138
      3032336330363266360a643735623935653334633331663564353564326661386163386364353465
      3935
    nested: {list: ["{{ inline }}"]}
    literal: !unsafe "{{ 1 + 1 }}"
    literals: !unsafe ["{{ x }}"]
  tasks:
    - set_fact: {trail: "{{ trail | default([]) + [[token, inline | upper, 'a ' ~ nested.list[0], lookup('file', 'blob.txt')]] }}"}
    - set_fact: {copied: "{{ literal }}"}
    - set_fact: {trail: "{{ trail | default([]) + [[copied | length, literals[0] | length, from_json | length]] }}"}
    - set_fact: {opened: "{{ inline }}"}
    - assert:
        that:
          - inline is vault_encrypted and inline == 'inline text'
          - token is not vault_encrypted and (inline ~ '') is not vault_encrypted and 'inline text' is not vault_encrypted
          - "[opened is vault_encrypted, nested.list[0] is vault_encrypted] == [ansible_version.minor > 18] * 2"
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        want:
          - [from-file, INLINE TEXT, a inline text, sealed blob]
          - [11, 7, 7]
