action_groups:
  talkers: [ansible.builtin.debug]
  wide:
    - metadata: {extend_group: [talkers]}
    - ansible.builtin.fail
