- name: Deep {{ 1 + 1 }}
  fail: msg=deep
