- name: Look for the password
  kubernetes.core.k8s_info: {kind: Secret, name: shop, namespace: default}
  register: secret

- name: Make what is missing
  when: not secret.resources
  kubernetes.core.k8s:
    namespace: default
    wait: true
    wait_sleep: 1
    definition:
      - apiVersion: v1
        kind: Secret
        metadata: {name: shop}
        stringData:
          password: "{{ lookup('password', '/dev/null chars=ascii_letters') }}"
          made: "{{ '%Y-%m-%dT%H:%M:%S' | strftime }}"
          kind: "{{ hostvars.localhost.inventory_file.split('/')[4:9] | join(' ') }}"
          greeting: "{{ shop_greeting }}"
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: shop}
        spec:
          selector: {matchLabels: {app: shop}}
          template:
            metadata: {labels: {app: shop}}
            spec:
              containers: [{name: shop, image: example.com/shop}]
              volumes: [{name: stock, emptyDir: {}}]  # the claim takes its place
          volumeClaimTemplates:
            - metadata: {name: stock}
              spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}

- name: Ask the Pod
  kubernetes.core.k8s_exec: {namespace: default, pod: shop-0, command: shop --version}
  register: version

- name: Keep a Route until the shop closes
  kubernetes.core.k8s:
    state: "{{ 'absent' if closing is defined else 'present' }}"
    definition:
      apiVersion: route.openshift.io/v1
      kind: Route
      metadata: {name: shop, namespace: default, labels: {version: "{{ version.stdout | trim }}"}}
      spec: {to: {name: shop}}
