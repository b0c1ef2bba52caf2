#!/usr/bin/env python3
"""Holds the JSON keys that the sources read against the keys that they write.

A getter gives an empty value for a missing key, so a mistyped key would otherwise go unnoticed. Every key that is read
must be written somewhere, and every key that is written must be read somewhere. one_sided.txt lists the exceptions,
and the fields in tests/pinned/fields.txt have both sides, since another test sees them in the output.

Usage: check_keys.py CHECKOUT. It prints each key that has only one side, and then exits with status 1.
"""
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

Tokens = list[str]
# For each function that takes a key, its use of the argument at each position. A static function's name has its path.
Takers = dict[str, dict[int, str]]
# For READ and for WRITE, each key with the functions or files that use it so.
Keys = dict[str, defaultdict[str, set[str]]]

FOLDERS = ["collector", "repro", "supervisor"]
READ, WRITE = "read", "written"
# The functions of Jansson that take a key, and its position. Our own functions are found by following their parameters.
JANSSON: Takers = {
    "json_object_get": {1: READ},
    "json_object_del": {1: READ},
    "json_object_set": {1: WRITE},
    "json_object_set_new": {1: WRITE},
}
# A row of the table of options names the key under which the summary has that option.
OPTION_KEY = re.compile(r'\.summary_key\s*=\s*"([^"]*)"')
STRING = r'"(?:[^"\\\n]|\\.)*"'
TOKEN = re.compile(rf"/\*.*?\*/|//[^\n]*|{STRING}|'(?:[^'\\]|\\.)+'|->|\w+|\S", re.S)
OPENING, CLOSING = {"(", "[", "{"}, {")", "]", "}"}


def split_list(tokens: Tokens, start: int) -> tuple[list[Tokens], int]:
    """Returns the items between the bracket at `start` and its partner, and the position of that partner."""
    items: list[Tokens] = [[]]
    depth = 0
    for at in range(start + 1, len(tokens)):
        token = tokens[at]
        if token in CLOSING and not depth:
            return items, at
        depth += (token in OPENING) - (token in CLOSING)
        if token == "," and not depth:
            items.append([])
        else:
            items[-1].append(token)
    return items, len(tokens) - 1


def strings_in(tokens: Tokens) -> list[str]:
    """Returns the string literals among the tokens, apart from the arguments of a call."""
    strings, at = [], 0
    while at < len(tokens):
        if tokens[at].isidentifier() and tokens[at + 1 : at + 2] == ["("]:
            at = split_list(tokens, at + 1)[1]
        elif tokens[at].startswith('"'):
            strings.append(tokens[at][1:-1])
        at += 1
    return strings


def pack_key_positions(format_string: str) -> list[int]:
    """Returns the positions of the keys among the arguments of json_pack, whose format is argument 0."""
    positions, position = [], 1
    expected = ["item"]  # what comes next, inside each open bracket
    for letter in re.findall(r"[][{}sbiIfoOn]", format_string):
        if letter in "}]":
            expected.pop()
            continue
        if expected[-1] == "key":
            positions.append(position)
        expected[-1] = {"key": "value", "value": "key", "item": "item"}[expected[-1]]
        if letter in "{[":
            expected.append("key" if letter == "{" else "item")
        elif letter != "n":
            position += 1
    return positions


class Function:
    def __init__(self, path: str, name: str, parameters: list[Tokens], body: Tokens, before: Tokens) -> None:
        self.path, self.name, self.body = path, name, body
        self.parameters = [([t for t in tokens if t.isidentifier()] or [""])[-1] for tokens in parameters]
        self.before = before  # the file's tokens above the body
        self.is_static = "static" in re.split("[;}]", " ".join(before[-200:]))[-1].split()
        self.calls = [
            (token, split_list(body, at + 1)[0], at)
            for at, token in enumerate(body[:-1])
            if token.isidentifier() and body[at + 1] == "("
        ]

    def table_keys(self, argument: Tokens, position: int) -> list[str]:
        """Returns the keys that an argument such as `key`, `keys[i]` or `rows[i][0]` takes from a list above it."""
        scope = self.before + self.body[:position]
        shape = re.fullmatch(r"(\w+)(\[\w+\](?:\[(\d)\])?)?", "".join(argument))
        if not shape:
            return []
        name, _, column = shape.groups()
        for at in reversed(range(2, len(scope) - 1)):
            if scope[at] != name:
                continue
            if scope[at - 2] == "EACH_KEY":
                return strings_in(sum(split_list(scope, at - 1)[0], []))
            if scope[at + 1] == "[" and re.match(r"(\[\w*\])+={", "".join(scope[at + 1 : at + 10])):
                rows = split_list(scope, scope.index("{", at))[0]
                if column:
                    rows = [split_list(row, row.index("{"))[0][int(column)] for row in rows if row]
                return strings_in(sum(rows, []))
        return []


def functions_in(path: str, text: str) -> Iterator[Function]:
    tokens = [token for token in TOKEN.findall(text) if not token.startswith(("/*", "//"))]
    at = 1
    while at < len(tokens):
        if tokens[at] in OPENING:
            name = tokens[at - 1]
            parameters, end = split_list(tokens, at)
            if tokens[at] == "(" and tokens[end + 1 : end + 2] == ["{"]:
                body_end = split_list(tokens, end + 1)[1]
                yield Function(path, name, parameters, tokens[end + 1 : body_end], tokens[:end])
                end = body_end
            at = end
        at += 1


def key_arguments(function: Function, takers: Takers) -> Iterator[tuple[Tokens, str, int]]:
    """Yields each argument that the function passes as a key, with its use and its position in the body."""
    for callee, arguments, at in function.calls:
        uses = takers.get(f"{function.path}: {callee}", takers.get(callee, {}))
        if callee == "json_pack":
            uses = dict.fromkeys(pack_key_positions("".join(arguments[0])), WRITE)
        for position, use in uses.items():
            if position < len(arguments):
                yield arguments[position], use, at


def find_takers(functions: list[Function]) -> Takers:
    """Returns the functions that take a key. One that looks a key up only to update it is a writer, and one that
    copies a key from one object to another is a reader, since it cannot make a key that nothing else writes."""
    takers = dict(JANSSON)
    for _ in range(4):  # this is deeper than any chain of functions that pass a key on
        for function in functions:
            uses: defaultdict[int, set[str]] = defaultdict(set)
            for argument, use, _ in key_arguments(function, takers):
                name = "".join(argument).lstrip("*")
                if name in function.parameters:
                    uses[function.parameters.index(name)].add(use)
            is_shared = function.path.endswith("json.c")
            found = {at: WRITE if use == {WRITE} or (is_shared and WRITE in use) else READ for at, use in uses.items()}
            if found:
                takers[f"{function.path}: {function.name}" if function.is_static else function.name] = found
    return takers


def find_keys(sources: dict[str, str]) -> Keys:
    """Takes the text of each source file, by its path."""
    functions = [function for path, text in sources.items() for function in functions_in(path, text)]
    keys: Keys = {READ: defaultdict(set), WRITE: defaultdict(set)}
    for path, text in sources.items():
        for key in OPTION_KEY.findall(text):
            keys[WRITE][key].add(path)
    takers = find_takers(functions)
    for function in functions:
        from_tables: defaultdict[str, set[str]] = defaultdict(set)
        where = f"{function.path}: {function.name}"
        for argument, use, at in key_arguments(function, takers):
            for key in filter(None, strings_in(argument)):
                keys[use][key].add(where)
            for key in function.table_keys(argument, at):
                from_tables[key].add(use)
        for key, uses in from_tables.items():
            keys[READ if READ in uses else WRITE][key].add(where)
    return keys


def words_in(path: Path) -> set[str]:
    return set(re.sub(r"#.*", "", path.read_text()).split())


def main(root: Path) -> int:
    paths = [path for folder in FOLDERS for path in sorted((root / folder).rglob("*.c"))]
    keys = find_keys({str(path.relative_to(root)): path.read_text() for path in paths})
    allowed = words_in(root / "tests/json/one_sided.txt")
    pinned = set(re.findall(r"\.(\w+)", (root / "tests/pinned/fields.txt").read_text()))
    problems = [
        f'{where}: the key "{key}" is {use}, but never {other}'
        for use, other in [(READ, WRITE), (WRITE, READ)]
        for key in sorted(keys[use].keys() - keys[other].keys() - allowed - pinned)
        for where in sorted(keys[use][key])
    ]
    if problems:
        print(*problems, "Correct the key. If it is right, add it to tests/json/one_sided.txt.", sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
