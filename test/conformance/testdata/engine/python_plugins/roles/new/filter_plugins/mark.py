class FilterModule:
    def filters(self):
        return {"from_new": lambda value: value + " via new"}
