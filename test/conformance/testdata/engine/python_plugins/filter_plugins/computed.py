def doubled(value):
    return value * 2


class FilterModule:
    def filters(self):
        return {function.__name__: function for function in [doubled]}
