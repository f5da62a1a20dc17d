- hosts: localhost
  gather_facts: false
  collections: [community.crypto]
  vars: {tmp: "{{ scratch.path }}", key: "{{ tmp }}/key"}
  tasks:
    - {tempfile: {state: directory}, register: scratch}
    - openssl_privatekey: {path: "{{ key }}", type: Ed25519, cipher: aes256}
    - openssl_csr: {path: "{{ tmp }}/csr", privatekey_path: "{{ key }}", subject_alt_name: ["DNS:*.bücher.test", "email:a@bücher.test"]}
    - openssl_csr_info: {path: "{{ tmp }}/csr", name_encoding: "{{ item }}"}
      loop: [ignore, unicode]
      register: encoded
    - {openssl_privatekey: {path: "{{ tmp }}/gone", state: absent, return_content: true}, register: no_key}
    - {x509_certificate: {path: "{{ tmp }}/gone", state: absent}, register: no_certificate}
    - assert:
        that:
          - encoded.results[0].subject_alt_name == ['DNS:*.xn--bcher-kva.test', 'email:a@xn--bcher-kva.test']
          - encoded.results[1].subject_alt_name == ['DNS:*.bücher.test', 'email:a@bücher.test']
          - no_key.type == 'RSA' and no_key.fingerprint is none and no_key.privatekey is none and no_certificate.csr is none

    - ignore_errors: true
      block:
        - openssl_privatekey: "{{ {'path': key, 'type': 'Ed25519', 'regenerate': 'fail'} | combine(item.args) }}"
          loop:
            - {args: {type: RSA}, says: Key has wrong type and/or size.}
            - {args: {format: raw}, says: Key has wrong format.}
            - {args: {passphrase: open-sesame}, says: Unable to read the key.}
            - {args: {type: ECC}, says: "type is ECC but all of the following are missing: curve"}
            - {args: {path: "{{ tmp }}/gone/key"}, says: does not exist or the file is not a directory}
          register: keys
        - openssl_csr: "{{ {'path': tmp ~ '/other', 'privatekey_path': key} | combine(item.args) }}"
          loop:
            - {args: {subject_alt_name: [a.test]}, says: Cannot parse Subject Alternative Name "a.test"}
            - {args: {key_usage: [bogus]}, says: Unknown key usage "bogus"}
            - {args: {subject: {bogus: x}}, says: Cannot find OID for "bogus"}
            - {args: {privatekey_passphrase: open-sesame}, says: Wrong or empty passphrase provided for private key}
          register: requests
        - x509_certificate: "{{ {'path': tmp ~ '/crt', 'privatekey_path': key, 'provider': 'selfsigned'} | combine(item.args) }}"
          loop:
            - {args: {csr_path: "{{ tmp }}/gone"}, says: "The certificate signing request file {{ tmp }}/gone does not exist"}
            - {args: {selfsigned_not_after: soon}, says: The time spec "soon" for selfsigned_not_after is invalid}
            - {args: {provider: ownca, csr_path: "{{ tmp }}/csr"}, says: One of ownca_path and ownca_content must be specified}
          register: certificates
        - x509_certificate_info: "{{ item.args }}"
          loop: [{args: {path: "{{ tmp }}/gone"}, says: "Error while reading certificate file from disk: [Errno 2]"}]
          register: described
    - assert: {that: item is failed and item.item.says in item.msg, quiet: true}
      loop: "{{ keys.results + requests.results + certificates.results + described.results }}"
      loop_control: {label: "{{ item.item.says }}"}
    - file: {path: "{{ tmp }}", state: absent}
