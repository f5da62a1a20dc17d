- name: A role's argument spec is templated
  hosts: localhost
  gather_facts: false
  vars: {usual_replicas: 2, tiers: [small, large], accepted: []}
  tasks:
    - include_role: {name: sized}
      vars: {tier: small}
    - block:
        - include_role: {name: sized}
          vars: {tier: medium}
      rescue:
        - assert: {that: "'small, large' in ansible_failed_result.msg"}
    - assert: {that: "accepted == ['small']"}
