class FilterModule:
    def filters(self):
        return {"twice": lambda value: value * 2}
