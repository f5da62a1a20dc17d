"""Serves calls of Ansible filter, test and lookup plugins, a line of JSON each.

This process only imports plugins, as descriptor 3 tells it to. It forks the workers, each of
which serves calls on a socket that came over descriptor 4. wire.go describes the values.
The first argument is the source of a stand-in for Ansible, used when none is installed. The second is stateless.py.

Like the other scripts here, it runs on all that ansible-operator's images hold, back to Python 3.6, Ansible 2.9 and Jinja 2.
"""

import array
import base64
import contextlib
import datetime
import functools
import gc
import importlib
import importlib.util
import json
import os
import random
import re
import socket
import sys
import traceback
import warnings
from collections.abc import Collection, Iterator, Mapping
from types import ModuleType, SimpleNamespace
from typing import Any, Callable, Dict, List, NoReturn

sys.path = [entry for entry in sys.path if entry]  # The project's folders are not packages.
warnings.simplefilter("ignore")
REAL = importlib.util.find_spec("ansible") is not None
if not REAL:
    exec(sys.argv[1], {"__name__": "standin"})
stateless = ModuleType("stateless")
exec(sys.argv[2], vars(stateless))

from ansible.errors import AnsibleError, AnsibleUndefinedVariable  # noqa: E402

NOT_INSTALLED = "it is not installed; add its collection to the image"
CONVERSATION, HANDOFF = 3, 4
for descriptor in (CONVERSATION, HANDOFF):
    os.set_inheritable(descriptor, False)
requests = os.fdopen(CONVERSATION, "rb", closefd=False)
replies = os.fdopen(CONVERSATION, "w", encoding="ascii", closefd=False)
handoff = socket.socket(fileno=HANDOFF)


class AnsibleUndefined:
    """A value that fails when it is used.

    Importing Ansible's own class costs five times what all the rest of the start
    does, so this one passes for it once a plugin has imported enough to ask.
    """

    def __init__(self, hint: str) -> None:
        self._undefined_message = hint

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return importlib.import_module("ansible.template").AnsibleUndefined if "jinja2" in sys.modules else type(self)

    def fail(self, *_: Any) -> NoReturn:
        raise AnsibleUndefinedVariable(self._undefined_message)

    __str__ = __bool__ = __iter__ = __len__ = __eq__ = __lt__ = __gt__ = __add__ = __radd__ = fail
    __int__ = __float__ = __contains__ = __call__ = __hash__ = fail

    def __getattr__(self, _: Any) -> "AnsibleUndefined":
        return self

    __getitem__ = __getattr__


if not REAL:
    vars(sys.modules["ansible.template"]).update(AnsibleUndefined=AnsibleUndefined)


def undefined(hint: str) -> Any:
    return getattr(sys.modules.get("ansible.template"), "AnsibleUndefined", AnsibleUndefined)(hint=hint)


def is_undefined(value: Any) -> bool:
    return type(value).__name__ == "AnsibleUndefined"


def read_time(text: str) -> datetime.datetime:
    """Reads what isoformat writes."""
    clock, fraction, zone = re.fullmatch(r"(.{19})(\.\d+)?(.*)", text).groups("")
    layout = "%Y-%m-%dT%H:%M:%S" + (fraction and ".%f") + (zone and "%z")
    return datetime.datetime.strptime(clock + fraction + zone.replace(":", ""), layout)


READERS: Dict[str, Callable[[Any], Any]] = {
    "list": lambda items: items,
    "tuple": tuple,
    "dict": lambda items: dict(zip(items[::2], items[1::2])),
    "bytes": base64.b64decode,
    "json": json.loads,
    "date": lambda text: read_time(text + "T00:00:00").date(),
    "datetime": read_time,
    "undefined": undefined,
}


def decode(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    [(tag, content)] = value.items()
    return READERS[tag]([decode(item) for item in content] if isinstance(content, list) else content)


def encode(value: Any) -> Any:
    if is_undefined(value):
        return {"undefined": value._undefined_message}
    if isinstance(value, str) and hasattr(value, "__UNSAFE__"):
        return {"unsafe": value}
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, bytes):
        return {"bytes": base64.b64encode(value).decode()}
    if isinstance(value, datetime.date):
        return {"datetime": value.isoformat()}
    if isinstance(value, Mapping):
        return {"dict": [encode(part) for pair in value.items() for part in pair]}
    if isinstance(value, (Collection, Iterator)):  # An IP network is only Iterable, and prints as text.
        return {"tuple" if isinstance(value, tuple) else "list": [encode(item) for item in value]}
    return str(value)


def send(message: Dict[str, Any]) -> None:
    replies.write(json.dumps(message) + "\n")
    replies.flush()


def ask(question: str, about: Any = None) -> Any:
    send({"ask": question, "value": encode(about)})
    reply = json.loads(requests.readline())
    while "plugin" in reply:  # The answer needs a plugin too.
        answer(reply)
        reply = json.loads(requests.readline())
    if "error" in reply:
        raise (AnsibleUndefinedVariable if reply["undefined"] else AnsibleError)(reply["error"])
    return decode(reply["value"])


class Variables(Mapping):
    """The task's variables, fetched as they are read. It also serves as a Jinja context."""

    def __init__(self, search_path: List[str]) -> None:
        self.own = {"ansible_search_path": search_path}

    def resolve(self, name: str) -> Any:
        return self.own[name] if name in self.own else ask("variable", name)

    def __getitem__(self, name: str) -> Any:
        value = self.resolve(name)
        if is_undefined(value):
            raise KeyError(name)
        return value

    def __iter__(self) -> "Iterator[str]":
        return iter(ask("names"))

    def __len__(self) -> int:
        return len(ask("names"))

    def copy(self) -> "Variables":
        return self


@functools.lru_cache(maxsize=None)
def load_file(path: str) -> ModuleType:
    _, packaged, inside = path.rpartition("/ansible_collections/")
    if packaged and "/plugins/" in inside:
        return importlib.import_module("ansible_collections." + inside[: -len(".py")].replace("/", "."))
    spec = importlib.util.spec_from_file_location(f"project_plugin_{len(sys.modules)}", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@functools.lru_cache(maxsize=None)
def ansible_loaders() -> ModuleType:
    """Returns Ansible's own plugin loaders, set up to find the collections on sys.path."""
    if not REAL:
        raise AnsibleError("no file of the project or of an installed collection defines it; install its collection")
    loaders = importlib.import_module("ansible.plugins.loader")
    if hasattr(loaders, "init_plugin_loader"):
        loaders.init_plugin_loader()
    return loaders


def from_ansible(kind: str, name: str, **arguments: Any) -> Any:
    plugin = getattr(ansible_loaders(), kind + "_loader").get(name, **arguments)
    if plugin is None:
        raise AnsibleError(NOT_INSTALLED)
    return plugin


@functools.lru_cache(maxsize=None)
def load_table(kind: str, path: str) -> Dict[str, Any]:
    holder = getattr(load_file(path), kind.title() + "Module", None)
    return getattr(holder(), kind + "s")() if holder else {}


BROKEN = set()  # Each call that needs one of these files imports it again.


def find_function(kind: str, name: str, files: List[str]) -> Any:
    broken, short = None, name.rpartition(".")[2]
    for path in [] if REAL and "." in name else files:
        try:
            table = load_table(kind, path)
        except Exception as error:  # As in Ansible, one file does not spoil the others.
            broken = broken or error
            BROKEN.add(path)
            continue
        if short in table:
            return table[short]
    if broken:
        raise broken
    if "." not in name:
        raise AnsibleError(f"no file of the project defines it; tried {', '.join(dict.fromkeys(files))}")
    loader = getattr(ansible_loaders(), kind + "_loader")
    if hasattr(importlib.import_module("ansible.plugins"), "AnsibleJinja2Plugin"):
        return from_ansible(kind, name).j2_function
    try:  # Before ansible-core 2.14, only a template's environment found these.
        return importlib.import_module("ansible.template").JinjaPluginIntercept({}, loader)[name]
    except (KeyError, ImportError):
        raise AnsibleError(NOT_INSTALLED) from None


def wanted_argument(function: Any) -> str:
    """Says what a filter or test asks Jinja to pass first: "environment", some context, or "" for nothing."""
    if hasattr(function, "jinja_pass_arg"):
        return function.jinja_pass_arg.name
    return next((name for name in ("environment", "context", "evalcontext") if getattr(function, name + "filter", False) is True), "")


@functools.lru_cache(maxsize=None)
def jinja_environment() -> Any:
    if not REAL:
        return importlib.import_module("jinja2").Environment()
    ansible_loaders()
    templar = importlib.import_module("ansible.template").Templar(loader=None)
    if not templar.environment.filters.get("b64encode"):  # Before ansible-core 2.10, each template added them.
        templar.environment.filters.update(templar._get_filters())
        templar.environment.tests.update(templar._get_tests())
    return templar.environment


def call_function(request: Dict[str, Any], arguments: List[Any], keywords: Dict[str, Any]) -> Any:
    plugin = request["plugin"]
    function = find_function(plugin["kind"], plugin["name"], plugin["files"])
    wants = wanted_argument(function)
    if wants:
        environment = jinja_environment()
        context = Variables(request["search_path"])
        context.environment, context.autoescape, context.parent = environment, False, context
        arguments = [environment if wants == "environment" else context, *arguments]
    return function(*arguments, **keywords)


def find_lookup(name: str, files: List[str], templar: Any = None, folder: str = ".") -> Any:
    if not REAL:
        return load_file(files[0]).LookupModule(None, templar) if files else from_ansible("lookup", name)
    # Only Ansible's loader reads the options that a lookup documents.
    loader = importlib.import_module("ansible.parsing.dataloader").DataLoader()
    loader.set_basedir(folder)
    if "." not in name:
        ansible_loaders().lookup_loader.add_directory(os.path.dirname(files[0]))
    return from_ansible("lookup", name, loader=loader, templar=templar)


def call_lookup(request: Dict[str, Any], terms: List[Any], keywords: Dict[str, Any]) -> Any:
    variables = Variables(request["search_path"])
    templar = SimpleNamespace(
        template=lambda text, *_, **__: ask("template", text),
        available_variables=variables,
        _available_variables=variables,
    )
    playbook_dir = request["work_dir"] or request["search_path"][-1]
    lookup = find_lookup(request["plugin"]["name"], request["plugin"]["files"], templar, playbook_dir)
    lookup.find_file_in_search_path = lambda _, subfolder, name, **__: ask("find", {"subfolder": subfolder, "name": name})
    before, here = dict(os.environ), os.getcwd()
    os.chdir(request["work_dir"] or here)
    os.environ.update(setting.split("=", 1) for setting in request["environment"])
    try:
        return lookup.run(terms, variables=variables, **keywords)
    finally:
        os.environ.clear()
        os.environ.update(before)
        os.chdir(here)


def describe(error: BaseException) -> Dict[str, Any]:
    if isinstance(error, AnsibleUndefinedVariable) or type(error).__name__ == "UndefinedError":
        return {"error": str(error), "undefined": True}
    if isinstance(error, AnsibleError):
        return {"error": str(error)}
    message = f"{type(error).__name__}: {error}"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith("<")]
    if frames:
        message = f"{frames[-1].filename}:{frames[-1].lineno}: {message}"
    if isinstance(error, ImportError):
        package = (error.name or "the package").partition(".")[0]
        message += f"; install {'ansible-core' if package == 'ansible' else package} in the image"
    return {"error": message}


def add_collections(plugin: Dict[str, Any]) -> None:
    sys.path += [root for root in plugin["collections"] if root not in sys.path and os.path.isdir(root)]
    if REAL and importlib.import_module("ansible.release").__version__.startswith("2.9."):  # It ignores sys.path.
        os.environ["ANSIBLE_COLLECTIONS_PATHS"] = os.pathsep.join(plugin["collections"])


def answer(request: Dict[str, Any]) -> None:
    add_collections(request["plugin"])
    try:
        call = call_lookup if request["plugin"]["kind"] == "lookup" else call_function
        send({"value": encode(call(request, *decode(request["arguments"])))})
    except (Exception, SystemExit) as error:
        send(describe(error))


def load(plugin: Dict[str, Any]) -> Dict[str, Any]:
    add_collections(plugin)
    reply = {}
    with contextlib.suppress(Exception, SystemExit):  # The call will meet it again, and report it.
        if plugin["kind"] == "lookup":
            find_lookup(plugin["name"], plugin["files"])
        else:
            function = find_function(plugin["kind"], plugin["name"], plugin["files"])
            if wanted_argument(function):
                jinja_environment()
            else:
                reply["stateless"] = BROKEN.isdisjoint(plugin["files"]) and stateless.is_stateless(function)
    if hasattr(gc, "freeze"):
        gc.freeze()  # A worker's collector would touch, and so copy, all that was imported.
    return reply


def reap(pid: int) -> Dict[str, Any]:
    _, status = os.waitpid(pid, 0)
    return {"status": f"signal {os.WTERMSIG(status)}" if os.WIFSIGNALED(status) else f"exit status {os.WEXITSTATUS(status)}"}


def fork(killed: List[int]) -> Dict[str, Any]:
    for pid in killed:
        reap(pid)
    _, [(_, _, rights)], _, _ = handoff.recvmsg(1, socket.CMSG_SPACE(array.array("i").itemsize))
    [conversation] = array.array("i", rights)
    try:
        pid = os.fork()
        if pid:
            return {"pid": pid}
        work(conversation)
    except OSError as error:
        return {"error": str(error)}
    finally:
        os.close(conversation)


def work(conversation: int) -> NoReturn:
    """Serves calls until it is killed."""
    try:
        os.setsid()
        os.dup2(conversation, CONVERSATION, inheritable=False)
        os.close(conversation)
        handoff.close()
        for generator in UNSEEDED:
            generator.seed()
        for line in requests:
            answer(json.loads(line))
    finally:
        os._exit(1)


UNSEEDED: List[Any] = [random]


def reseed_in_workers() -> None:
    """Keeps a generator that a plugin makes as it is imported from giving every task the same numbers."""
    seed, parent = random.Random.seed, os.getpid()

    def seed_and_note(generator: random.Random, a: Any = None, *more: Any, **keywords: Any) -> None:
        seed(generator, a, *more, **keywords)
        if a is None and os.getpid() == parent:
            UNSEEDED.append(generator)

    random.Random.seed = seed_and_note  # type: ignore[assignment]


def configure_ansible(config: str) -> None:
    """Has Ansible read the same settings as the run, and not an ansible.cfg that happens to lie here."""
    if config:
        os.environ["ANSIBLE_CONFIG"] = config
    elif REAL and os.path.exists("ansible.cfg"):
        here = os.getcwd()
        os.chdir("/")
        importlib.import_module("ansible.constants")
        os.chdir(here)


def main() -> None:
    configure_ansible(os.environ.pop("PLAYBOOK_OPERATOR_CONFIG"))
    reseed_in_workers()
    orders: Dict[str, Callable[[Any], Dict[str, Any]]] = {"load": load, "fork": fork, "reap": reap}
    for line in requests:
        [(order, argument)] = json.loads(line).items()
        send(orders[order](argument))
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


main()
