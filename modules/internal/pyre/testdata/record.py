"""Writes python.jsonl: what Python's re makes of each pattern on each text.

Run it in this folder with Python 3.12.
"""

import json
import re
import warnings

PATTERNS: list[str] = r"""
a  .  .*  .+?  ^  $  a$  ^a  \Aa  a\Z  \b  \B  \bb\w*  \w+  \W+  \d+  \D+  \s+  \S+  [^\W\d]+  [\w.-]+  [\s\S]  [^\S\n]
x*  a*?  |a  a|  (a|)+  (a*)*  (a*)+b  (?:a|ab)(c|bcd)?  (a)|(b)  (?P<x>a)(b)?(?P=x)  (.)\1  (?=b)  (?<=a)b  (?<!a)b  a(?!b)
(?i)AB  (?i)É  (?i)[^\W]+  (?i:A)b  (?i)A(?-i:b)  (?m)^.  (?m).$  (?m)^$  (?s).+  (?a)\w+  (?a)\W  (?ai)\W  (?a)\b.  (?a)\S+
a{2}  a{,2}  a{2,}  a{,}  a{}  a{x}  a{1,1500}  a*+a  (?>a+)b  (a)?(?(1)b|c)  a(?#c)+  []a]  [^]a]  [a\-c]  [a-]  [[:alpha:]]
\x61  \u00e9  \141  \0  [\141\b]  \-  \é  \.  [a&&b]  [a-z-[b]]  😀  [😀-😎]  (?P<n>\d)(\d)  ^(.*):(\w+)$  (?:(a)|b)*
(  )  [a  *a  a**  ^*  a{2,1}  [b-a]  [\w-a]  \e  \z  \p{L}  \1  (a\1)  (?P<1>a)  (?P<a>a)(?P<a>b)  (?P=a)  (?<n>a)
(?<=a+)b  a(?i)  (?z)  \x6  \400  (?(2)a)(b)  [\8]
""".split() + ["(?x) a  b # c\n | [ ]c", "\\", ""]
TEXTS: list[str] = ["", "aab abcd\n", "a-b 12:v_2", "Ab\n\nÉé٣² b\u0301\u00a0😀a", "aba]{x}\x1c.ks"]
REPLACEMENTS: list[str] = r"\1 \2 \3 \g<0> \g<x>0 \g<y> \g1 \g<1 \n\t\\ \- \q \0 \101 \10 \400 $1 é".split() + ["\\"]


def groups(match: re.Match[str] | None) -> list[str | None] | None:
    return match and [match.group(0), *match.groups()]


def pattern_case(pattern: str) -> dict[str, object]:
    try:
        compiled = re.compile(pattern)
    except re.error:
        return {"pattern": pattern, "error": True}
    return {"pattern": pattern, "replacement": r"<\g<0>>", "runs": [run(compiled, r"<\g<0>>", text) for text in TEXTS]}


def run(compiled: re.Pattern[str], replacement: str, text: str) -> dict[str, object]:
    return {
        "text": text,
        "search": groups(compiled.search(text)),
        "match": groups(compiled.match(text)),
        "full": groups(compiled.fullmatch(text)),
        "sub": compiled.sub(replacement, text),
    }


def replacement_case(replacement: str) -> dict[str, object]:
    case: dict[str, object] = {"pattern": "(?P<x>a)(c)?", "replacement": replacement}
    try:
        return case | {"runs": [run(re.compile("(?P<x>a)(c)?"), replacement, "bab")]}
    except (re.error, IndexError):
        return case | {"error": True}


warnings.simplefilter("ignore")
with open("python.jsonl", "w", encoding="utf-8") as out:
    for recorded in [*map(pattern_case, PATTERNS), *map(replacement_case, REPLACEMENTS)]:
        print(json.dumps(recorded, ensure_ascii=False), file=out)
