# 3: invalid YAML: found a tab character that violates indentation; indent with spaces, not tabs
- group: example.com
	version: v1
