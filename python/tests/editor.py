"""An editor's side of the Language Server Protocol, for one document."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class Word(NamedTuple):
    text: str
    line: int
    character: int


def exchange(
    qpnc: Callable[..., str], path: Path, requests: list[tuple[str, Word, dict[str, Any]]]
) -> tuple[Any, list[Any]]:
    """The document's diagnostics, and the result of each request about a word."""
    document = {"uri": path.absolute().as_uri()}
    messages: list[dict[str, Any]] = [
        {"id": "first", "method": "initialize", "params": {}},
        {"method": "textDocument/didOpen", "params": {"textDocument": {**document, "text": path.read_text()}}},
    ]
    for number, (method, word, more) in enumerate(requests):
        place = {"textDocument": document, "position": {"line": word.line, "character": word.character}}
        messages.append({"id": number, "method": f"textDocument/{method}", "params": place | more})
    messages += [{"id": "last", "method": "shutdown"}, {"method": "exit"}]
    sent = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in map(json.dumps, messages))
    replies = [
        json.loads(each.partition("\r\n\r\n")[2]) for each in qpnc("--lsp", text=sent).split("Content-Length:")[1:]
    ]
    (diagnostics,) = (each["params"]["diagnostics"] for each in replies if "method" in each)
    return diagnostics, [each.get("result") for each in replies if isinstance(each.get("id"), int)]


def edited(text: str, edits: list[Any]) -> str:
    """Each edit stays within a line."""
    lines = text.split("\n")
    for edit in sorted(edits, key=lambda each: -each["range"]["start"]["character"]):
        start, end = edit["range"]["start"], edit["range"]["end"]
        line = lines[start["line"]]
        lines[start["line"]] = line[: start["character"]] + edit["newText"] + line[end["character"] :]
    return "\n".join(lines)
