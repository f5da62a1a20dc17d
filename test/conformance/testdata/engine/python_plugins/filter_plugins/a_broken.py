import not_installed


class FilterModule:
    def filters(self):
        return {"doubled": not_installed.doubled}
