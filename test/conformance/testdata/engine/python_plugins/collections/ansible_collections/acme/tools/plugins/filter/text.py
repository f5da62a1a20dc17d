from ..module_utils.marks import SUFFIX


class FilterModule:
    def filters(self):
        return {"shout": lambda value: value.upper() + SUFFIX}
