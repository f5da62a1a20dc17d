CALLS = []


def count(_):
    CALLS.append(1)
    return len(CALLS)


class FilterModule:
    def filters(self):
        return {"count": count}
