- hosts: localhost
  gather_facts: false
  vars: {float_name: "{{ 'float and' if ansible_version.minor > 18 else \"<class 'float'>\" }}"}  # 2.20 names types in its own way
  tasks:
    - include_tasks: try.yml
      vars:
        width: wide
        flag: maybe
        colour: green
        says:
          - "missing required arguments: label, other"
          - "and we were unable to convert to int"
          - "argument 'flag' is of type"
          - "value of colour must be one of: red, blue, got: green"
    - include_tasks: try.yml
      vars:
        {label: 1, other: [1], width: 1.5, nums: [1, x], picks: [a, z], m: 3, l: {a: 1}, j: 3, size: 3Q, says: [
          "argument 'width' is of type {{ float_name }}", "Elements value for option 'nums' is of type",
          "unable to convert to dict", "unable to convert to list", "unable to convert to json", "unable to convert to bytes",
          "value of picks must be one or more of: a, b. Got no match for: z"]}
    - include_tasks: try.yml
      when: ansible_version.minor < 19  # 2.20 takes none for empty text
      vars:
        {label: null, other: x, width: null, sub: {mode: z, extra: 1}, subs: [{k: x}, {}], says: [
          "argument 'label' is of type <class 'NoneType'>", "missing required arguments: port found in sub",
          "value of mode must be one of: x, y, got: z found in sub", "found in 'subs'. and we were unable to convert to int",
          "missing required arguments: k found in subs", "sub.extra. Supported parameters include: mode, port."]}
    - include_tasks: try.yml
      vars: {label: a, other: x, sub: {mode: x, port: 1}, size: 1K, width: "3", nums: "1,2", says: ["parameters are mutually exclusive: port|mode found in sub"]}
    - include_tasks: try.yml
      vars: {entry: rules, says: ["required and default are mutually exclusive for c"]}
