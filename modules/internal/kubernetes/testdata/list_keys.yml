- name: Items that share a merge key stay apart
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/k8s: {namespace: "{{ ns }}"}
  vars:
    tcp: {name: t, port: 53}
    udp: {name: u, port: 53, protocol: UDP}
    web: {name: w, port: 80}
    pod:
      hostAliases: [{ip: 10.0.0.1, hostnames: [a]}, {ip: 10.0.0.1, hostnames: [b]}]
      topologySpreadConstraints:
        - {topologyKey: zone, whenUnsatisfiable: DoNotSchedule, maxSkew: 3}
        - {topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, maxSkew: 1}
      containers:
        - name: app
          image: app:1
          ports: [{containerPort: 53}, {containerPort: 80, name: a}, {containerPort: 53, protocol: UDP}, {containerPort: 80, name: b}]
  tasks:
    - name: Take a Service through edits, both with apply and without
      k8s:
        apply: "{{ item.0 }}"
        definition: {kind: Service, metadata: {name: "dns-{{ item.0 | lower }}"}, spec: {ports: "{{ item.1 }}"}}
      loop: "{{ [true, false] | product(steps) }}"
      vars:
        steps:
          - ["{{ udp }}"]
          - ["{{ tcp }}", "{{ udp }}"]
          - ["{{ tcp }}", "{{ udp }}"]
          - ["{{ tcp | combine({'targetPort': 5353}) }}", "{{ udp }}", "{{ web }}"]
          - ["{{ udp | combine({'targetPort': 5454}) }}"]
      register: edits
    - assert:
        that:
          - edits.results | map(attribute='changed') | list == [true, true, false, true, true] * 2
          - ports[1] == ports[2] == ports[6] == ports[7] == ['t TCP 53', 'u UDP 53']
          - ports[3] == ports[8] == ['t TCP 5353', 'u UDP 53', 'w TCP 80']
          - ports[4] == ['u UDP 5454']
          - ports[9] == ['t TCP 5353', 'u UDP 5454', 'w TCP 80']
      vars:
        ports: >-
          [{% for step in edits.results %}[{% for p in step.result.spec.ports | sort(attribute='name') %}
          '{{ p.name }} {{ p.protocol }} {{ p.targetPort }}',{% endfor %}],{% endfor %}]

    - name: A deletion takes only the protocol that it names, however often it is sent
      k8s: {kind: Service, name: dns-false, definition: {spec: {ports: [{port: 53, protocol: UDP, $patch: delete}]}}}
      loop: [1, 2]
      register: deleted
    - assert: {that: "deleted.results[1].result.spec.ports | map(attribute='name') | sort == ['t', 'w']"}

    - name: A patch changes the protocol of a port that is alone, and apply changes it back
      k8s: {kind: Service, name: alone, apply: "{{ item.apply }}", definition: {spec: {ports: ["{{ item.port }}"]}}}
      loop: [{apply: true, port: {port: 53}}, {apply: false, port: {port: 53, protocol: UDP}}, {apply: true, port: {port: 53}}]
      register: alone
    - assert: {that: "alone.results | map(attribute='result.spec.ports') | flatten | map(attribute='protocol') | list == ['TCP', 'UDP', 'TCP']"}

    - name: Write a workload twice, and then edit something else
      k8s:
        apply: "{{ item.0 }}"
        definition:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: "dns-{{ item.0 | lower }}", labels: {edit: "{{ item.1 }}"}}
          spec:
            selector: {matchLabels: {app: dns}}
            template: {metadata: {labels: {app: dns}}, spec: "{{ pod }}"}
      loop: "{{ [true, false] | product(['a', 'a', 'b']) }}"
      register: workloads
    - assert:
        that:
          - workloads.results | map(attribute='changed') | list == [true, false, true] * 2
          - workloads.results | map(attribute='result.spec.template') | unique | length == 1

    - name: Apply a repeated variable twice
      k8s:
        apply: true
        definition:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: env}
          spec:
            selector: {matchLabels: {app: env}}
            template:
              metadata: {labels: {app: env}}
              spec: {containers: [{name: app, image: app, env: [{name: A, value: a}, {name: B, value: $(A)}, {name: A, value: b}]}]}
      loop: [1, 2]
      register: repeated
    - assert: {that: "repeated.results[1].result.metadata.generation == 1"}

    - name: Patch one of two constraints
      k8s:
        api_version: apps/v1
        kind: Deployment
        name: dns-false
        definition: {spec: {template: {spec: {topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, maxSkew: 2}]}}}}
      register: spread
    - assert: {that: "spread.result.spec.template.spec.topologySpreadConstraints | map(attribute='maxSkew') | list == [3, 2]"}
