import ipaddress

from ansible.errors import AnsibleFilterError, AnsibleInternalError


def number(text):
    try:
        return int(text)
    except (ValueError, AnsibleInternalError) as error:
        raise AnsibleFilterError("no number", orig_exc=error)


class FilterModule:
    def filters(self):
        return {"as_" + name: function for name, function in [("network", ipaddress.ip_network), ("number", number)]}
