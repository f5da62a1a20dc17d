"""Records the answers of real Ansible for the conformance cases.

A .jsonl file holds templating cases, whose `want` or `error` is filled in.
A folder holds a play.yml, which must pass; its counts go to recap.txt.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

OMIT = "__omit_place_holder__"


def answer(case: dict[str, Any]) -> Any:
    """Returns what Ansible makes of a case's template, as JSON data."""
    from ansible import constants
    from ansible.module_utils.common.json import AnsibleJSONEncoder
    from ansible.parsing.dataloader import DataLoader
    from ansible.template import Templar

    constants.DEFAULT_JINJA2_NATIVE = case.get("native", False)
    loader = DataLoader()
    variables = {"omit": OMIT, **loader.load(json.dumps(case["vars"]))}
    result = Templar(loader=loader, variables=variables).template(case["template"])
    text = json.dumps(result, cls=AnsibleJSONEncoder, allow_nan=False)
    return json.loads(text)


def record_templates(path: Path) -> None:
    lines = []
    for line in filter(str.strip, path.read_text(encoding="utf-8").split("\n")):
        case = {k: v for k, v in json.loads(line).items() if k not in ("want", "error")}
        case.setdefault("vars", {})
        try:
            case["want"] = answer(case)
        except Exception as error:  # Any failure is an answer.
            case["error"] = True
            print(f"{case['name']}: {str(error)[:120]!r}")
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
    if done.returncode != 0 or recap is None:
        print(f"{folder}: real Ansible fails this case:\n{done.stdout[-4000:]}")
        return False
    counts = " ".join(recap[1].split())
    (folder / "recap.txt").write_text(counts + "\n")
    print(f"{folder}: {counts}")
    return True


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
