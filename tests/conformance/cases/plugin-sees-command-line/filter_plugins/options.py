from ansible import context


class FilterModule:
    def filters(self):
        return {"options": lambda names: {name: repr(context.CLIARGS[name]) for name in names.split()}}
