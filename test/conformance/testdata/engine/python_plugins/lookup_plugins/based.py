from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms, variables=None, **_):
        return [self.get_basedir(variables), *self._flatten(terms)]
