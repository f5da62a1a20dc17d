class FilterModule:
    def filters(self):
        return {"from_old": lambda value: value + " via old"}
