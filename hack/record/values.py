"""Generates values, and records how Python prints, formats and computes with them.

Usage: values.py FOLDER [COUNT]. The same count always gives the same cases.
"""

import json
import operator
import random
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml
from ansible.parsing.yaml.dumper import AnsibleDumper

Case = dict[str, Any]

PIECES = [
    *"abcxyz019 \n:#-?,[]{}&*!|>'\"%@`\\/=~.+_<",
    *["  ", "\t", "\r", "\n\n", ": ", " #", "- ", "---", "...", "\x00", "\x1b", "\x7f"],
    *["é", "名", "😀", "\x85", "\xa0", "\u2028", "\ufeff", "word ", "a longer run of words "],
]
LOOKALIKES = [
    *["yes", "No", "y", "ON", "null", "~", "", "<<", "=", "1", "-0", "010", "089", "0x1F", "0b11", "0o7"],
    *["1_000", "1:30", "-1:30.5", "1.0", "1.", ".5", "-.5", "._", "1e3", "1.0e+3", "1.0e3", ".inf", "-.INF"],
    *["2020-01-02", "2020-1-2", "2020-01-02 03:04:05", "2020-1-2T3:04:05.25+01:30", "1.2.3", "+", "500m"],
    *["123456789012345678901234567890", "http://h:80/a?b=c"],
]
NUMBERS = [0, 1, -1, 2, 7, -7, 255, 1234567, 2**40, -(2**70), True, 0.0, 0.5, -2.5, 1e-5, 1e16, 1234.5678, 100.0]
OPERATORS = {
    "+": operator.add, "-": operator.sub, "*": operator.mul,
    "/": operator.truediv, "//": operator.floordiv, "%": operator.mod,
}  # fmt: skip

rng = random.Random(1)


def text() -> str:
    if rng.random() < 0.25:
        return rng.choice(LOOKALIKES)
    pieces = rng.sample(PIECES, 3) + ["word ", "ab"] * rng.randint(0, 3)
    return "".join(rng.choices(pieces, k=rng.choice([1, 2, 3, 8, 40])))


def data(depth: int = 0) -> Any:
    kind = rng.random() + depth * 0.17
    if kind < 0.45:
        return {text(): data(depth + 1) for _ in range(rng.randint(0, 3))}
    if kind < 0.7:
        return [data(depth + 1) for _ in range(rng.randint(0, 4))]
    return text() if rng.random() < 0.75 else rng.choice([None, *NUMBERS])


def outcome(compute: Callable[[], Any]) -> str | None:
    """Returns the repr of what compute gives, or None when it fails."""
    try:
        return repr(compute())
    except (ArithmeticError, TypeError, ValueError, yaml.YAMLError):
        return None


def printing() -> Case:
    value = data()
    style = rng.choice([{}, {"indent": 4, "default_flow_style": False}]) | rng.choice(
        [{}] * 8
        + [{"width": 20}, {"width": -1}, {"indent": 3}, {"sort_keys": False}, {"default_flow_style": True}]
        + [{"allow_unicode": False}, {"explicit_start": True}, {"explicit_end": True}]
        + [{"default_style": sign} for sign in "'\"|>"]
    )
    options = {"allow_unicode": True, "default_flow_style": None} | style
    written = yaml.dump(value, Dumper=AnsibleDumper, **options)
    return {
        "json": json.dumps(value),
        "nice_json": json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False),
        "repr": repr(value),
        "style": options,
        "yaml": written,
        "reread": outcome(lambda: yaml.load(written, yaml.CSafeLoader)),
    }


def computing() -> Iterator[Case]:
    def case(op: str, a: Any, b: Any, compute: Callable[[Any, Any], Any]) -> Case:
        return {"op": op, "a": json.dumps(a), "b": json.dumps(b), "want": outcome(lambda: compute(a, b))}

    def some(*choices: str) -> str:
        return rng.choice(["", *choices])

    op = rng.choice(list(OPERATORS))
    yield case(op, rng.choice(NUMBERS), rng.choice(NUMBERS), OPERATORS[op])
    value = rng.choice([*NUMBERS, "héllo", None])
    size = some("1", "9", "12") + some("", ",") + some("", ".0", ".3")
    spec = some("", "<", "*^", "=") + some("", "+", " ") + some("", "", "#") + some("", "0") + size
    yield case("format", "{:" + spec + some(*"dxXobefgG%s") + "}", value, str.format)
    flags = some(*"-+ #0") + some(*"-0")
    yield case("%", "%" + flags + size.replace(",", "") + rng.choice("dixXoeEfgsra"), value, operator.mod)


def main(folder: Path, count: int) -> None:
    scalars = [{"op": "yaml", "a": json.dumps(s), "b": "null", "want": outcome(lambda: yaml.safe_load(s))}
               for s in LOOKALIKES if s not in ("<<", "=")]  # fmt: skip
    files = {
        "printing.jsonl": [printing() for _ in range(count)],
        "computing.jsonl": scalars + [case for _ in range(count) for case in computing()],
    }
    for name, cases in files.items():
        (folder / name).write_text("".join(json.dumps(case) + "\n" for case in cases))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 400)
