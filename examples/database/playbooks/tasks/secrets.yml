---
# These say `apply: false`, because apply would keep a copy of the data in an annotation.
- name: Generate a password
  kubernetes.core.k8s:
    apply: false
    definition:
      apiVersion: v1
      kind: Secret
      metadata: {name: "{{ db }}-password", namespace: "{{ ns }}"}
      stringData:
        password: "{{ lookup('password', '/dev/null', length=32, chars=['ascii_letters', 'digits']) }}"
  when: not query('k8s', kind='Secret', namespace=ns, resource_name=db ~ '-password')

- name: Generate a certificate
  when: not query('k8s', kind='Secret', namespace=ns, resource_name=db ~ '-tls')
  block:
    - name: Make a key
      community.crypto.openssl_privatekey_pipe: {type: ECC, curve: secp256r1}
      register: key

    - name: Name the hosts
      community.crypto.openssl_csr_pipe:
        privatekey_content: "{{ key.privatekey }}"
        common_name: "{{ db }}"
        subject_alt_name: ["DNS:{{ db }}.{{ ns }}.svc", "DNS:{{ db }}-pooler.{{ ns }}.svc"]
      register: request

    - name: Sign it, for ten years
      community.crypto.x509_certificate_pipe:
        provider: selfsigned
        privatekey_content: "{{ key.privatekey }}"
        csr_content: "{{ request.csr }}"
      register: signed

    - name: Keep both
      kubernetes.core.k8s:
        apply: false
        definition:
          apiVersion: v1
          kind: Secret
          type: kubernetes.io/tls
          metadata: {name: "{{ db }}-tls", namespace: "{{ ns }}"}
          stringData:
            tls.key: "{{ key.privatekey }}"
            tls.crt: "{{ signed.certificate }}"
