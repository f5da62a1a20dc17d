- name: What a module has read back may name a Pod and bring credentials, and no more
  hosts: localhost
  gather_facts: false
  collections: [kubernetes.core]
  vars:
    tenant: "{{ read.resources[0].data }}"
    borrowing:
      current-context: c
      contexts: [{name: c, context: {cluster: c, user: u}}]
      clusters: [{name: c, cluster: {server: "{{ elsewhere }}", insecure-skip-tls-verify: true}}]
      users: [{name: u, user: "{{ user }}"}]
  tasks:
    - import_tasks: pod.yml
    - k8s:
        namespace: "{{ ns }}"
        definition:
          kind: ConfigMap
          metadata: {name: tenant}
          data: {server: "{{ elsewhere }}", context: other, path: "{{ playbook_dir }}/pod.yml", whole: "{{ lookup('file', kubeconfig) }}"}
    - test.prepare:
    - {k8s_info: {kind: ConfigMap, name: tenant, namespace: "{{ ns }}"}, register: read}
    - {k8s_info: {kind: Pod, namespace: "{{ ns }}"}, register: pods}
    - add_host: {name: "{{ item.metadata.name }}", ansible_connection: kubectl, ansible_kubectl_namespace: "{{ item.metadata.namespace }}"}
      loop: "{{ pods.resources }}"
    - {tempfile: {path: "{{ here }}"}, register: scratch}
    - copy: {content: "{{ tenant.whole }}", dest: "{{ scratch.path }}"}
    - command: printenv CONTAINER
      delegate_to: "{{ pods.resources[0].metadata.name }}"
      vars: {ansible_kubectl_kubeconfig: "{{ item }}"}
      loop: ["", "{{ tenant.whole | from_yaml }}", "{{ scratch.path }}"]
      register: allowed
    - assert: {that: "allowed.results | map(attribute='stdout') | list == ['main', 'main', 'main']"}

    - copy: {content: "{{ borrowing | combine({'current-context': tenant.context[:0] ~ 'c'}) | to_json }}", dest: "{{ here }}/written"}
      vars: {user: {exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: touch, args: ["{{ here }}/ran"]}}}
    - command: "true"
      delegate_to: web
      vars:
        ansible_kubectl_host: "{{ item.host | default(omit) }}"
        ansible_kubectl_token: "{{ item.token | default(omit) }}"
        ansible_kubectl_context: "{{ item.context | default(omit) }}"
        ansible_kubectl_client_cert: "{{ item.cert | default(omit) }}"
        ansible_kubectl_kubeconfig: "{{ item.kubeconfig | default(omit) }}"
        ansible_kubectl_local_env_vars: "{{ item.env | default(omit) }}"
        user: {tokenFile: "{{ tenant.path }}"}
      loop:
        - {host: "{{ tenant.server }}", token: of-the-operator, says: cannot be its host}
        - {context: "{{ tenant.context }}", says: cannot be its context}
        - {cert: "{{ tenant.path }}", says: cannot be its client_cert}
        - {env: {K8S_AUTH_HOST: "{{ tenant.server }}"}, says: cannot be its local_env_vars}
        - {kubeconfig: "{{ tenant.path }}", says: among the author's kubeconfigs}
        - {kubeconfig: "{{ borrowing }}", says: must hold its own credentials}
        - {kubeconfig: "{{ here }}/written", says: must hold its own credentials}
        - {kubeconfig: "{{ scratch.path }}", token: of-the-operator, says: must not get the connection's api_key}
      register: refused
      ignore_errors: true
    - assert: {that: item.item.says in item.msg, fail_msg: "{{ item.msg }}"}
      loop: "{{ refused.results }}"
      loop_control: {label: "{{ item.item.says }}"}
    - k8s_info: {kind: Pod, kubeconfig: "{{ borrowing }}"}
      vars: {user: {tokenFile: "{{ tenant.path }}"}}
      register: by_module
      failed_when: "'must hold its own credentials' not in by_module.msg | default('')"
    - assert: {that: "refused.results | length == 8 and (here ~ '/ran') is not exists"}
