from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms, variables=None, **options):
        with open(self._loader.get_real_file(terms[0])) as file:
            return [file.read()]
