class TestModule:
    def tests(self):
        return {"longer_than": lambda value, length: len(value) > length}
