- name: Keys, requests and certificates are made once, and fit together
  hosts: localhost
  gather_facts: false
  vars: {tmp: "{{ scratch.path }}"}
  pre_tasks:
    - tempfile: {state: directory}
      register: scratch
  post_tasks:
    - file: {path: "{{ tmp }}", state: absent}
  tasks:
    - community.crypto.openssl_privatekey: "{{ item | combine({'path': tmp ~ '/ca.key', 'return_content': true}) }}"
      loop:
        - {size: 2048}
        - {size: 2048}
        - {size: 2048, format: pkcs8, format_mismatch: convert}
        - {type: Ed25519, regenerate: never}
        - {type: Ed25519, passphrase: open sesame}
        - {type: Ed25519, passphrase: open sesame}
        - {type: ECC, curve: secp384r1}
      register: keys
    - community.crypto.openssl_privatekey: {path: "{{ tmp }}/ca.key", regenerate: fail}
      register: mismatch
      ignore_errors: true
    - community.crypto.openssl_csr:
        path: "{{ tmp }}/ca.csr"
        privatekey_path: "{{ tmp }}/ca.key"
        common_name: Test CA
        use_common_name_for_san: false
        basicConstraints: ["CA:TRUE"]
        basicConstraints_critical: true
        key_usage: [keyCertSign]
      loop: [1, 2]
      register: ca_requests
    - community.crypto.x509_certificate: {path: "{{ tmp }}/ca.crt", csr_path: "{{ tmp }}/ca.csr", privatekey_path: "{{ tmp }}/ca.key", provider: selfsigned}
      loop: [1, 2]
      register: authorities
    - community.crypto.openssl_privatekey_pipe: {type: ECC, curve: secp256r1}
      register: key
    - community.crypto.openssl_csr_pipe:
        privatekey_content: "{{ key.privatekey }}"
        CN: web.example
        O: Example
        subject: {OU: [one, two]}
        extended_key_usage: [serverAuth, 1.2.3.4]
      register: request
    - community.crypto.x509_certificate_pipe:
        provider: ownca
        csr_content: "{{ request.csr }}"
        ownca_path: "{{ tmp }}/ca.crt"
        ownca_privatekey_path: "{{ tmp }}/ca.key"
        ownca_not_before: 20200101000000Z
        ownca_not_after: +2w
      register: issued
    - community.crypto.x509_certificate_info: {path: "{{ tmp }}/ca.crt"}
      register: ca
    - community.crypto.x509_certificate_info: {content: "{{ issued.certificate }}", valid_at: {soon: +13d, late: +2w1h}}
      register: leaf
    - community.crypto.openssl_publickey: {path: "{{ tmp }}/ca.pub", privatekey_path: "{{ tmp }}/ca.key", format: "{{ item }}", return_content: true}
      loop: [OpenSSH, PEM, PEM]
      register: publics
    - community.crypto.openssl_publickey_info: {path: "{{ tmp }}/ca.pub"}
      register: public
    - community.crypto.openssl_privatekey_info: {content: "{{ key.privatekey }}"}
      register: private
    - stat: {path: "{{ tmp }}/ca.key"}
      register: key_file
    - community.crypto.x509_certificate: {path: "{{ tmp }}/ca.crt", state: absent}
      loop: [1, 2]
      register: removed
    - assert:
        that:
          - keys.results | map(attribute='changed') | list == [true, false, true, false, true, false, true]
          - keys.results[:4] | map(attribute='fingerprint.sha256') | unique | length == 1
          - keys.results | map(attribute='privatekey') | map('regex_search', 'BEGIN [A-Z]+') | unique == ['BEGIN RSA', 'BEGIN PRIVATE', 'BEGIN ENCRYPTED', 'BEGIN EC']
          - keys.results[6].curve == 'secp384r1' and keys.results[6].filename == tmp ~ '/ca.key' and key_file.stat.mode == '0600'
          - mismatch is failed
          - (ca_requests.results + authorities.results + removed.results) | map(attribute='changed') | list == [true, false] * 3
          - authorities.results[1].serial_number == ca.serial_number and authorities.results[1].notAfter == ca.not_after
          - ca.basic_constraints == ['CA:TRUE'] and ca.basic_constraints_critical and ca.key_usage == ['Certificate Sign']
          - ca.subject_alt_name is none and ca.authority_key_identifier is none and ca.issuer == ca.subject
          - request.subject == [['O', 'Example'], ['CN', 'web.example'], ['OU', 'one'], ['OU', 'two']]
          - request.subjectAltName == leaf.subject_alt_name == ['DNS:web.example']
          - "leaf.issuer == {'commonName': 'Test CA'} and leaf.subject.organizationalUnitName == 'two'"
          - leaf.authority_key_identifier == ca.subject_key_identifier and leaf.signature_algorithm == 'ecdsa-with-SHA256'
          - leaf.extended_key_usage == ['1.2.3.4', 'TLS Web Server Authentication'] and leaf.key_usage is none
          - "leaf.valid_at == {'soon': true, 'late': false} and not leaf.expired and leaf.not_before == issued.notBefore == '20200101000000Z'"
          - leaf.public_key == private.public_key and leaf.public_key_fingerprints == key.fingerprint and private.type == 'ECC'
          - publics.results | map(attribute='changed') | list == [true, true, false]
          - publics.results[0].publickey is match('ecdsa-sha2-nistp384 ') and publics.results[2].publickey == ca.public_key
          - public.public_data == ca.public_key_data and public.public_data.curve == 'secp384r1'
