"""Records the answers of real Ansible for the conformance cases.

A .jsonl file holds templating cases, whose `want` or `error` is filled in.
A case's `says` is a phrase that Ansible's error must hold, and so must ours.
A folder holds a play.yml, which must pass; its counts go to recap.txt.

Under ansible-core 2.20, only an answer that differs from those is kept: under
the case's key "2.20", or in recap-2.20.txt.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from ansible.release import __version__

OMIT = "__omit_place_holder__"
CANNOT_PARSE = 4  # an exit code of ansible-playbook
NEWER = "2.20"
IS_NEWER = __version__.startswith(NEWER + ".")


def classic_answer(case: dict[str, Any]) -> str:
    from ansible import constants
    from ansible.module_utils.common.json import AnsibleJSONEncoder
    from ansible.parsing.dataloader import DataLoader
    from ansible.template import Templar

    constants.DEFAULT_JINJA2_NATIVE = case.get("native", False)
    loader = DataLoader()
    variables = {"omit": OMIT, **loader.load(json.dumps(case["vars"]))}
    result = Templar(loader=loader, variables=variables).template(case["template"])
    return json.dumps(result, cls=AnsibleJSONEncoder, allow_nan=False)


def newer_answer(case: dict[str, Any]) -> str:
    from ansible.errors import AnsibleValueOmittedError
    from ansible.parsing.dataloader import DataLoader
    from ansible.template import Templar, trust_as_template

    loader = DataLoader()
    variables = loader.load(trust_as_template(json.dumps(case["vars"])))
    try:
        result = Templar(loader=loader, variables=variables).template(trust_as_template(case["template"]))
    except AnsibleValueOmittedError:
        result = OMIT
    return json.dumps(result, default=printable, allow_nan=False)


def printable(v: Any) -> Any:
    """Gives what JSON lacks the form that 2.17's encoder gives it."""
    return v.decode() if isinstance(v, bytes) else v.isoformat()


def answer(case: dict[str, Any]) -> dict[str, Any]:
    """Returns what Ansible makes of a case's template."""
    try:
        return {"want": json.loads((newer_answer if IS_NEWER else classic_answer)(case))}
    except Exception as error:  # Any failure is an answer.
        print(f"{case['name']}: {str(error)[:200]!r}")
        if not IS_NEWER and case.get("says", "") not in str(error):
            sys.exit(f"{case['name']}: the error does not say {case['says']!r}")
        return {"error": True}


def record_templates(path: Path) -> None:
    lines = []
    for line in filter(str.strip, path.read_text(encoding="utf-8").split("\n")):
        case = json.loads(line)
        case.setdefault("vars", {})
        classic = {key: case.pop(key) for key in ("want", "error") if key in case}
        newer = case.pop(NEWER, None)
        if IS_NEWER:
            newer = answer(case)
        else:
            classic = answer(case)
        case |= classic
        if newer and json.dumps(newer) != json.dumps(classic):  # as text, since 1 == 1.0 == True
            case[NEWER] = newer
        lines.append(json.dumps(case, ensure_ascii=False) + "\n")
    path.write_text("".join(lines), encoding="utf-8", errors="backslashreplace")


def record_play(folder: Path) -> bool:
    command = ["ansible-playbook", "play.yml"]
    if (folder / "extra.yml").exists():
        command += ["-e", "@extra.yml"]
    done = subprocess.run(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        check=False,
    )
    recap = re.search(r"PLAY RECAP.*\n.*?: (ok=.*)", done.stdout)
    classic, newer = folder / "recap.txt", folder / f"recap-{NEWER}.txt"
    if done.returncode == CANNOT_PARSE:
        (newer if IS_NEWER else classic).write_text("refused\n")
        print(f"{folder}: ansible-core {__version__} cannot parse this case")
        return True
    if done.returncode != 0 or recap is None:
        print(f"{folder}: ansible-core {__version__} fails this case:\n{done.stdout[-4000:]}")
        return False
    counts = summed(done.stdout) + "\n"
    if not IS_NEWER:
        classic.write_text(counts)
    elif counts == classic.read_text():
        newer.unlink(missing_ok=True)
    else:
        newer.write_text(counts)
    print(f"{folder}: {counts}", end="")
    return True


def summed(output: str) -> str:
    """Returns the counts of PLAY RECAP, added up over its hosts."""
    totals: dict[str, int] = {}
    for name, count in re.findall(r"(\w+)=(\d+)", output.rpartition("PLAY RECAP")[2]):
        totals[name] = totals.get(name, 0) + int(count)
    return " ".join(f"{name}={count}" for name, count in totals.items())


def main(arguments: list[str]) -> int:
    from ansible.plugins.loader import init_plugin_loader

    init_plugin_loader()
    failures = 0
    for path in map(Path, arguments):
        if path.is_dir():
            failures += not record_play(path)
        else:
            record_templates(path)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
