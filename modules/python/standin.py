"""The few names of Ansible that small plugins import, for images without Ansible."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any


class AnsibleError(Exception):
    def __init__(self, message: Any = "", *_: Any, **__: Any) -> None:
        super().__init__(message)
        self.message = str(message)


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
    **{
        f"Ansible{name}": error_type(f"Ansible{name}")
        for name in ("AssertionError", "FileNotFound", "OptionsError", "ParserError", "PluginError", "RuntimeError")
    },
}


class Display:
    """Drops every message."""

    verbosity = 0

    def __getattr__(self, _: str) -> Any:
        return lambda *_, **__: None


class LookupBase:
    _display = Display()

    def __init__(self, loader: Any = None, templar: Any = None) -> None:
        self._loader, self._templar = loader, templar
        self._options: dict[str, Any] = {}

    def set_options(self, *_: Any, direct: dict[str, Any] | None = None, **__: Any) -> None:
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


provide("ansible.errors", **ERRORS)
provide("ansible.template")
provide("ansible.utils.display", Display=Display)
provide("ansible.plugins.lookup", LookupBase=LookupBase)
provide("ansible.module_utils.six", string_types=(str,), text_type=str, integer_types=(int,), iteritems=dict.items)
for converters in ("ansible.module_utils._text", "ansible.module_utils.common.text.converters"):
    provide(converters, to_text=to_text, to_native=to_text, to_bytes=to_bytes)
