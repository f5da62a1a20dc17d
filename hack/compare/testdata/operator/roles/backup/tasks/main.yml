- name: Save the greeting in the shop's Pod
  kubernetes.core.k8s_cp: {namespace: default, pod: shop-0, remote_path: /backups/greeting, content: "hello\n"}

- name: Find a place for a copy
  ansible.builtin.tempfile: {state: directory}
  register: scratch

- name: Fetch the folder again
  kubernetes.core.k8s_cp: {namespace: default, pod: shop-0, state: from_pod, remote_path: /backups, local_path: "{{ scratch.path }}"}

- name: Open a second shop from it
  kubernetes.core.k8s:
    definition:
      apiVersion: example.com/v1
      kind: Shop
      metadata: {name: restored, namespace: default}
      spec: {shopGreeting: "{{ lookup('file', scratch.path ~ '/backups/greeting') }}"}
    wait: true
    wait_sleep: 1
    wait_condition: {type: Successful, status: "True"}
