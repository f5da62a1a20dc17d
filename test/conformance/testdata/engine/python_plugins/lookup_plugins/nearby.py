from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms, variables=None, **keywords):
        with open(self.find_file_in_search_path(variables, "files", terms[0])) as file:
            text = file.read().strip()
        return [text, variables["size"], "absent" in variables, self._templar.template("{{ size | doubled }}"), keywords]
