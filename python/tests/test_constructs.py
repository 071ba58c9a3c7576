"""Each construct in each way of using qpn."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
import qpn
from constructs import CONSTRUCTS, FILES
from editor import Word, edited, exchange

pytestmark = pytest.mark.filterwarnings("ignore::qpn.ModelWarning")
# Words of the syntax, and those that only another tool's file or the library's folder knows.
WITHOUT_HELP = re.compile(
    "import|const|fn|type|var|where|box|net|query|for|in|if|then|else|not|as|with|on|state|cpt|std|bell|noise|inputs|ry"
    "|measure"
)


@pytest.fixture(params=CONSTRUCTS)
def construct(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    construct = CONSTRUCTS[request.param]
    for name, text in {**FILES, "main.qpn": construct.program}.items():
        Path(name).write_text(text)
    return construct._replace(wanted=pytest.approx(construct.wanted, rel=1e-7, abs=1e-12))


def numbers_of(result):
    return np.ravel(result.extras["sensitivity"]["X"] if result.kind == "none" else result).tolist()


def reported(report):
    last = json.loads(report)["results"][-1]
    numbers = next(last[key] for key in ("values", "probabilities", "samples", "sensitivity") if key in last)
    return np.ravel(numbers["X"] if isinstance(numbers, dict) else numbers).tolist()


def test_python_json_and_csv(construct, qpnc):
    result = qpn.load("main.qpn").run()[-1]
    assert numbers_of(result) == construct.wanted
    assert reported(qpnc("main.qpn", "--format", "json")) == construct.wanted
    _, *rows = csv.reader(qpnc("main.qpn", "--format", "csv").splitlines(keepends=True))
    cells = rows[-1] if result.kind == "none" else [row[-1] for row in rows[-len(numbers_of(result)) :]]
    assert [*map(float, cells)] == construct.wanted


def test_the_repl_answers_and_saves(construct, qpnc):
    shown = qpnc("--seed", "1", text=construct.program + "\n:save saved.qpn\n")
    assert shown.split() == [*qpnc("main.qpn", "--seed", "1").split(), "saved", "saved.qpn"]
    qpnc(text=":load saved.qpn\n:reload\n:list\n:save again.qpn\n")
    assert reported(qpnc("again.qpn", "--format", "json")) == construct.wanted


def test_formatting_and_emitting(construct, qpnc):
    qpnc("--fmt", "main.qpn")
    qpnc("--fmt", "--check", "main.qpn")
    model = qpn.load("main.qpn")
    result = model.run()[-1]
    assert numbers_of(result) == construct.wanted
    for stage in ("net", "normal", "core", "qbn") if construct.net else ():
        emitted = qpn.parse(model.net(construct.net).emit(stage))
        assert numbers_of(emitted.net().query(result.query)) == construct.wanted


def test_the_editor(construct, qpnc):
    words = [
        Word(found[0], number, found.start())
        for number, line in enumerate(construct.program.splitlines())
        for found in re.finditer(r'"[^"]*"|-o\b|\w+', line)
        if found[0][0].isalpha() and not WITHOUT_HELP.fullmatch(found[0])
    ]
    methods = {"hover": {}, "definition": {}, "completion": {}, "rename": {"newName": "renamed"}}
    requests = [(method, word, more) for word in words for method, more in methods.items()]
    diagnostics, replies = exchange(qpnc, Path("main.qpn"), requests)
    assert [each for each in diagnostics if each["severity"] < 3] == []
    for position, word in enumerate(words):
        hover, definition, completions, renaming = replies[4 * position : 4 * position + 4]
        assert hover, word
        if not definition or definition["range"]["start"] != {"line": word.line, "character": word.character}:
            assert word.text in [each["label"] for each in completions], word
        # The header of a file of records would have to follow.
        elif renaming and not (word.text == "X" and "tosses" in construct.program):
            (edits,) = renaming["changes"].values()
            result = qpn.parse(edited(construct.program, edits)).run()[-1]
            assert result.kind == "none" or numbers_of(result) == construct.wanted, word
