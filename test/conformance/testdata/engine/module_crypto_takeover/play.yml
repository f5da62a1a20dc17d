- name: What community.crypto made is left as it is
  hosts: localhost
  gather_facts: false
  tasks:
    - check_mode: true
      block:
        - community.crypto.openssl_privatekey: {path: files/key.pem, type: ECC, curve: secp256r1, format: pkcs8, passphrase: not a secret, mode: "u+r"}
          register: key
        - community.crypto.openssl_csr:
            path: files/request.pem
            privatekey_path: files/key.pem
            privatekey_passphrase: not a secret
            subject_ordered: [{C: NZ}, {DC: example}, {CN: Tāne}, {emailAddress: a@example.com}]
            subject_alt_name: ["DNS:*.example", "IP:10.0.0.1", "IP:::1", "URI:spiffe://example/a", "email:a@example.com", "RID:1.2.3"]
            key_usage: [digitalSignature, Key Agreement, decipherOnly]
            key_usage_critical: true
            basic_constraints: ["CA:TRUE", "pathlen:0"]
            name_constraints_permitted: ["DNS:.example", "IP:10.0.0.0/8"]
            name_constraints_excluded: ["email:other.example"]
            ocsp_must_staple: true
            create_subject_key_identifier: true
            authority_key_identifier: "01:02"
            authority_cert_issuer: ["DNS:ca.example"]
            authority_cert_serial_number: 200
            crl_distribution_points: [{full_name: ["URI:https://ca.example/crl"]}]
          register: request
        - community.crypto.x509_certificate:
            path: files/certificate.pem
            csr_path: files/request.pem
            privatekey_path: files/key.pem
            privatekey_passphrase: not a secret
            provider: selfsigned
          register: certificate
    - community.crypto.openssl_csr_info: {path: files/request.pem}
      register: described
    - assert:
        that:
          - key is not changed and request is not changed and certificate is not changed
          - described | dict2items | rejectattr('key', 'in', ['changed', 'failed']) | items2dict == lookup('file', 'described.json') | from_json
