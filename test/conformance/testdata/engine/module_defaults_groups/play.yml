- hosts: localhost
  module_defaults:
    group/shop.tools.wide: {msg: wide}
    setup: {gather_subset: ["!all", "!min", env]}
  tasks:
    - {debug: , register: extended}
    - {fail: , register: listed, ignore_errors: true}
    - {debug: , module_defaults: {group/shop.tools.talkers: {msg: near}}, register: nearer}
    - {debug: , module_defaults: {group/shop.tools.wide: {}}, register: emptied}
    - assert:
        that:
          - "[extended.msg, listed.msg, nearer.msg, emptied.msg] == ['wide', 'wide', 'near', 'Hello world!']"
          - ansible_env is defined and ansible_user_id is undefined
