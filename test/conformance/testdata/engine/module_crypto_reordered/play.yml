- name: Names and purposes in another order are no change
  hosts: localhost
  gather_facts: false
  tasks:
    - community.crypto.openssl_privatekey_pipe: {type: ECC, curve: secp256r1}
      register: key
    - community.crypto.openssl_csr_pipe:
        privatekey_content: "{{ key.privatekey }}"
        subject_alt_name: ["DNS:a", "DNS:b"]
        extended_key_usage: [serverAuth, clientAuth]
      register: first
    - community.crypto.openssl_csr_pipe:
        content: "{{ first.csr }}"
        privatekey_content: "{{ key.privatekey }}"
        subject_alt_name: "{{ item }}"
        extended_key_usage: [clientAuth, serverAuth]
      loop: [["DNS:b", "DNS:a"], ["DNS:b", "DNS:c"]]
      register: again
    - assert:
        that: again.results | map(attribute='changed') | list == [false, true]
