{"from_json": {"__ansible_unsafe": "{{ y }}"}}
