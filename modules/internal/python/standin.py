"""The few names of Ansible that small plugins import, for images without Ansible."""

import sys
from types import ModuleType
from typing import Any, Dict, List, Optional


class AnsibleError(Exception):
    def __init__(self, message: Any = "", *_: Any, orig_exc: Any = None, **__: Any) -> None:
        self.message = f"{message}. {orig_exc}" if orig_exc else str(message)
        super().__init__(self.message)


def error_type(name: str, *bases: type) -> type:
    return type(name, bases or (AnsibleError,), {})


TemplateError = error_type("AnsibleTemplateError")
ERRORS = {
    "AnsibleError": AnsibleError,
    "AnsibleTemplateError": TemplateError,
    "AnsibleFilterTypeError": error_type("AnsibleFilterTypeError", TemplateError, TypeError),
    "AnsibleTypeError": error_type("AnsibleTypeError", AnsibleError, TypeError),
    **{
        f"Ansible{name}": error_type(f"Ansible{name}", TemplateError)
        for name in ("FilterError", "LookupError", "UndefinedVariable")
    },
}


def any_error(name: str) -> type:
    if not name.startswith("Ansible"):
        raise AttributeError(name)
    return ERRORS.setdefault(name, error_type(name))


class Display:
    """Drops every message."""

    verbosity = 0

    def __getattr__(self, _: str) -> Any:
        return lambda *_, **__: None


class LookupBase:
    _display = Display()

    def __init__(self, loader: Any = None, templar: Any = None) -> None:
        self._loader, self._templar = loader, templar
        self._options: Dict[str, Any] = {}

    @staticmethod
    def _flatten(terms: List[Any]) -> List[Any]:
        return [item for term in terms for item in (term if isinstance(term, (list, tuple)) else [term])]

    def get_basedir(self, variables: Any) -> str:
        return variables.get("role_path") or variables["playbook_dir"]

    def set_options(self, *_: Any, direct: Optional[Dict[str, Any]] = None, **__: Any) -> None:
        self._options = direct or {}

    def get_option(self, name: str) -> Any:
        if name not in self._options:
            raise AnsibleError(f"the default of its option '{name}' is known only to Ansible; install ansible-core")
        return self._options[name]


def to_text(value: Any, encoding: str = "utf-8", *_: Any, **__: Any) -> str:
    return value.decode(encoding, "surrogateescape") if isinstance(value, bytes) else str(value)


def to_bytes(value: Any, encoding: str = "utf-8", *_: Any, **__: Any) -> bytes:
    return value if isinstance(value, bytes) else str(value).encode(encoding, "surrogateescape")


def provide(name: str, **members: Any) -> ModuleType:
    """Makes a module importable, with the packages above it."""
    module = sys.modules.setdefault(name, ModuleType(name))
    vars(module).update(members, __path__=[])
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(provide(parent), child, module)
    return module


provide("ansible.errors", __getattr__=any_error, **ERRORS)
provide("ansible.template")
provide("ansible.utils.display", Display=Display)
provide("ansible.plugins.lookup", LookupBase=LookupBase)
provide("ansible.module_utils.six", string_types=(str,), text_type=str, integer_types=(int,), iteritems=dict.items)
for converters in ("ansible.module_utils._text", "ansible.module_utils.common.text.converters"):
    provide(converters, to_text=to_text, to_native=to_text, to_bytes=to_bytes)
