---
# Deleting a Namespace deletes all that it holds. So it stays, unless every kind
# that the cluster serves has been seen to have nothing of anyone else's in it.
- name: Remove a Namespace that holds nothing of anyone else's
  vars:
    # These are reports and requests, which nobody keeps.
    unstored: [Binding, Event, LocalSubjectAccessReview, PodMetrics]
    kinds: >-
      {%- set found = [] -%}
      {%- for api_version, served in cluster.apis.items() -%}
      {%- for kind in served if served[kind].namespaced and kind not in unstored -%}
      {%- set _ = found.append({'api_version': api_version, 'kind': kind}) -%}
      {%- endfor -%}
      {%- endfor -%}
      {{ found }}
    # Kubernetes puts these in every Namespace.
    standard:
      ConfigMap: [metadata.name!=kube-root-ca.crt]
      ServiceAccount: [metadata.name!=default]
  block:
    - name: Ask which kinds there are
      kubernetes.core.k8s_cluster_info:
      register: cluster

    - name: Look for an object that is neither this Demo's nor a Copyrator's copy
      kubernetes.core.k8s_info:
        api_version: "{{ item.api_version }}"
        kind: "{{ item.kind }}"
        namespace: "{{ unwanted }}"
        label_selectors: ["sample.example.com/demo!={{ uid }}", "!sample.example.com/copyrator"]
        # With a field selector the answer comes from the API server, never from a cache.
        field_selectors: "{{ ['metadata.namespace=' ~ unwanted] + standard.get(item.kind, []) }}"
      loop: "{{ kinds }}"
      loop_control:
        break_when: held is failed or held.resources | length > 0
      register: held

    - name: Delete the Namespace
      kubernetes.core.k8s:
        state: absent
        kind: Namespace
        name: "{{ unwanted }}"
      when: held.results | map(attribute='resources') | flatten | length == 0
  rescue:
    - name: Leave a Namespace that cannot be seen to be empty
      ansible.builtin.debug:
        msg: Namespace {{ unwanted }} stays, because it may hold someone else's objects.
