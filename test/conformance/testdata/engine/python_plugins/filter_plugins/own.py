import datetime

from ansible.errors import AnsibleFilterError


def refuse(value):
    raise AnsibleFilterError("not a quantity")


def chatty(value):
    print("noise on standard output")
    return value


class FilterModule:
    def filters(self):
        return {
            "describe": lambda *args, **keywords: repr([args, keywords]),
            "assorted": lambda _: {1: (2, 3), "big": 2**70, "half": 0.5, "none": None, "day": datetime.date(2024, 2, 3)},
            "refuse": refuse,
            "chatty": chatty,
            "basename": lambda _: "hidden by the project",
        }
