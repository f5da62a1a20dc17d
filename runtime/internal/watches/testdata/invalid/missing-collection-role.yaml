# 5: there is no role "acme.tools.other" at ... ansible_collections/acme/tools/roles/other
- group: example.com
  version: v1
  kind: App
  role: acme.tools.other
