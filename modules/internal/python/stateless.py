"""Tells from a function's code that a call of it leaves nothing behind, in the process or in a file.

A function can keep something only in an object that outlasts the call. It reaches those by
name, as defaults, through a closure or through self. If none of them can be changed, all
that it changes is its arguments and what it has made. Whatever is not recognised may keep state.
"""

import builtins
import dis
import re
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Dict, List

CONSTANTS = (type(None), bool, int, float, str, bytes, type(re.compile("")), re.RegexFlag)
# Their functions and classes keep nothing that shows in a result.
MODULES = {
    "_collections_abc", "_functools", "_hashlib", "base64", "binascii", "collections", "collections.abc", "copy", "datetime",
    "fnmatch", "functools", "hashlib", "ipaddress", "itertools", "json", "math", "re", "string", "textwrap", "urllib.parse",
}  # fmt: skip
BUILTINS = set(
    """abs all any ascii bin bool bytearray bytes callable chr dict divmod enumerate filter float format frozenset
    hasattr hash hex int isinstance issubclass iter len list map max min next oct ord pow range repr reversed round
    set slice sorted str sum tuple type zip""".split()
)
WRITES = {"STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR", "IMPORT_NAME", "LOAD_BUILD_CLASS"}


def is_stateless(function: Any) -> bool:
    return is_fixed(function, [])


def is_fixed(thing: Any, seen: List[Any]) -> bool:
    """Reports whether nothing can be kept in thing, or by calling it. seen holds what is being checked."""
    kind = type(thing)
    if kind in CONSTANTS or any(thing is other for other in seen):
        return True
    seen.append(thing)
    if kind in (tuple, frozenset):
        return all(is_fixed(item, seen) for item in thing)
    if kind in (staticmethod, classmethod):
        return is_fixed(thing.__func__, seen)
    if kind is MethodType:
        return is_fixed(thing.__func__, seen) and is_empty_instance(thing.__self__, seen)
    if is_from_library(thing):
        return True
    if kind is not FunctionType or thing.__closure__ or vars(thing):
        return False
    defaults = (thing.__defaults__, *(thing.__kwdefaults__ or {}).values())
    return is_fixed(defaults, seen) and only_reads(thing.__code__, thing.__globals__, seen)


def is_from_library(thing: Any) -> bool:
    """Recognises a function or a class by the name under which its own module has it, and so no wrapper or closure."""
    home, name = getattr(thing, "__module__", None), getattr(thing, "__name__", "")
    if isinstance(thing, type) and issubclass(thing, Exception):
        return home in ("builtins", "ansible.errors", "standin")
    if name in BUILTINS and thing is getattr(builtins, name):
        return True
    if isinstance(thing, FunctionType) and thing.__globals__.get("__name__") != home:
        return False  # It has taken the name and the place of the library's.
    return home in MODULES and getattr(__import__(home, fromlist=["_"]), name, None) is thing


def is_empty_instance(instance: Any, seen: List[Any]) -> bool:
    members = [member for name, member in vars(type(instance)).items() if name not in ("__dict__", "__weakref__")]
    return type(instance).__bases__ == (object,) and getattr(instance, "__dict__", None) == {} and is_fixed(tuple(members), seen)


def only_reads(code: CodeType, names: Dict[str, Any], seen: List[Any]) -> bool:
    reached = None  # A module is judged by the attribute that the next step takes from it.
    for step in dis.get_instructions(code):
        if step.opname in WRITES:
            return False
        if isinstance(reached, ModuleType):
            if step.opname not in ("LOAD_ATTR", "LOAD_METHOD") or step.argval not in vars(reached):
                return False
            reached = vars(reached)[step.argval]
        elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            reached = names.get(step.argval, getattr(builtins, step.argval, None))
        elif step.opcode in dis.hasname and step.argval.startswith("_") and step.argval != "__name__":
            return False  # Such as __dict__ and __globals__, which lead anywhere.
        if not isinstance(reached, ModuleType) and not is_fixed(reached, seen):
            return False
    return all(only_reads(inner, names, seen) for inner in code.co_consts if isinstance(inner, CodeType))
