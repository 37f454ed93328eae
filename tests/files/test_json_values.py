import json

import pytest

from engine.errors import InputError
from engine.files import json_values
from engine.files.json_values import MAX_DEPTH, stream_objects

FIRST, SECOND = {"a": "£ 😀 } \\", "b": [1.5e-7, -20, True, None]}, {"c": {"d": False}}
ONE, TWO = json.dumps(FIRST), json.dumps(SECOND)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        path = tmp_path / "records.jsonl"
        path.write_bytes(text.encode(encoding))
        return list(stream_objects(path))

    return read


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (f"{ONE}\n{TWO}\n", [1, 2]),
        (f"\r\n{ONE}\r\n \r\n{TWO}", [2, 4]),
        (f"[{ONE},{TWO}]", [1, 1]),
        (f"[\n{ONE},\n{TWO},\n]\n", [2, 3]),
        (json.dumps(FIRST, indent=2) + "\n" + json.dumps(SECOND, indent=2), [1, 10]),
        (f"\ufeff{ONE}\n\ufeff{TWO}\n\x1a", [1, 2]),
        (ONE[:-2] + ', ],}\n// 5" tall\n' + TWO[:-2] + ",\n},}", [1, 3]),
        (f"```jsonl\n// exported\n{ONE}\n# more\n{TWO}\n```", [3, 5]),
    ],
)
def test_layouts_wherever_the_chunks_end(read, monkeypatch, text, lines):
    for size in (*range(1, 80), 1000):
        monkeypatch.setattr(json_values, "_CHUNK_CHARACTERS", size)
        assert read(text) == list(zip(lines, [FIRST, SECOND], strict=True))


def test_a_comma_in_a_string_is_never_taken_for_a_trailing_one(read, monkeypatch):
    text = '{"a": 1,}\n# 5" tall\n{"b": "\\", ] and ,}",}\n' * 2
    for size in range(1, len(text)):
        monkeypatch.setattr(json_values, "_CHUNK_CHARACTERS", size)
        assert [value for _, value in read(text)] == [{"a": 1}, {"b": '", ] and ,}'}] * 2


def test_utf16(read):
    assert read(f"{TWO}\r\n", "utf-16") == [(1, SECOND)]


def test_values_that_could_not_be_stored_are_replaced(read):
    huge = "9" * 5000
    ((_, value),) = read(
        f'{{"\\udc00": ["\\ud800x"], "n": [NaN, -Infinity, 1e999], "i": [{huge}, {2**63}, 7]}}'
    )
    assert value == {"\ufffd": ["\ufffdx"], "n": [None] * 3, "i": [huge, str(2**63), 7]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1}\n{"a": 1\n{"a": 2}\n', "line 2: .*not valid JSON"),
        ('{"a": 1}\n{"a": "cut', "line 2: .*cut off"),
        ('[{"a": 1},\n', "line 2: .*cut off"),
        ("{\n'a': 1}", "line 1: .*double quotes on line 2"),
        ('{"a": 1}\n"text"', "line 2: expected a JSON object"),
        ("[[1]]", "line 1: expected a JSON object"),
        ('{"label": "pass", "label": "fail"}', "line 1: .*'label' two different values"),
    ],
)
def test_faults_name_their_line(read, text, message):
    with pytest.raises(InputError, match=rf"records\.jsonl, {message}"):
        read(text)


def test_the_limit_on_nesting(read):
    def nested(depth):
        return '{"a":' * depth + "1" + "}" * depth

    assert len(read(nested(MAX_DEPTH))) == 1
    assert len(read(json.dumps({"wide": [{}] * 500}))) == 1
    for depth in (MAX_DEPTH + 1, 100_000):
        with pytest.raises(InputError, match="nested past the limit"):
            read(nested(depth))


@pytest.mark.parametrize("ending", ['"}', ""])
def test_the_limit_on_size(read, monkeypatch, ending):
    monkeypatch.setattr(json_values, "MAX_OBJECT_CHARACTERS", 100)
    with pytest.raises(InputError, match="larger than the limit"):
        read('{"a": "' + "x" * 200 + ending)
