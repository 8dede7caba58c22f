import base64
import json

import pytest

from toolwire import Conversation, File, FunctionCall, FunctionDeclaration, ModelConfig, ToolwireError, legacy

CONFIG = {
    "systemInstruction": "Zoë\r\n",
    "functionDeclarations": [{"name": "a", "description": "", "parameters": {"z": [1]}}],
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, newline):
    text = json.dumps(CONFIG, indent="\t", ensure_ascii=False).replace("\n", newline) + newline
    clean = legacy.from_array(ModelConfig, CONFIG)
    assert legacy.from_json(ModelConfig, text.encode(encoding)) == clean
    assert legacy.from_json(ModelConfig, "\ufeff" + text) == clean
    assert clean.function_declarations[0].parameters_json == '{"z":[1]}'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "$: expected JSON, but the text is empty"),
        (b'{"name":"a"', "$: not valid JSON: the text ends early"),
        (b'{\n  "name": "a",\n}', "$: not valid JSON: trailing comma in object at line 3, column 1"),
        (b'{"name":"a"} {}', "$: not valid JSON: trailing characters at line 1"),
        (b'{"name":"a","args":NaN}', "$: not valid JSON: invalid character at line 1"),
        (b'{"name":"caf\xe9"}', "$.name: the text is not valid UTF-8"),
        (b'{"name":"a","args":["caf\xe9"]}', "$.args: the text is not valid UTF-8"),
        (b'{"name":"a","later":"caf\xe9"}', "$.later: the text is not valid UTF-8"),
        ('{"name":"\ud800"}', "$: the text is not valid UTF-8"),
        (rb'{"name":"\ud800"}', "$: not valid JSON: an escape holds half of a surrogate pair"),
        (b'{"name":5}', "$.name: expected `str`, got `int`"),
        (b'{"Name":"a"}', '$.Name: this key is spelled "name"'),
        ({"name": "a"}, "$: expected JSON text, got dict"),
    ],
)
def test_bad_text_gets_a_path_and_a_cause(text, message):
    with pytest.raises(ToolwireError) as raised:
        legacy.from_json(FunctionCall, text)
    assert str(raised.value).startswith(message)


@pytest.mark.parametrize(
    "value", [float("nan"), float("inf"), b"bytes", {1, 2}, object(), "\ud800", {(1,): 2}, 10**5000], ids=type
)
def test_python_data_that_is_not_json_is_refused_not_converted(value):
    with pytest.raises(ToolwireError) as raised:
        legacy.from_array(FunctionCall, {"name": "f", "args": {"a": [value]}})
    assert raised.value.path == "$.args.a[0]"


def test_tuples_and_integer_keys_are_taken_as_php_would():
    assert legacy.from_array(FunctionCall, {"name": "f", "args": {7: (1, 2)}}).args_json == '{"7":[1,2]}'


def test_data_that_holds_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(ToolwireError, match="nested more than 511"):
        legacy.from_array(FunctionCall, {"name": "f", "args": loop})


@pytest.mark.parametrize(
    ("cls", "template", "around"),
    [
        (FunctionCall, '{"name":"f","args":%s}', 1),
        (FunctionCall, '{"name":"f","later":%s}', 1),
        (Conversation, '[{"role":"model","parts":[{"functionCall":{"id":"c","args":%s}}]}]', 5),
    ],
)
def test_nesting_counts_over_the_whole_document(cls, template, around):
    def nested(depth):
        return template % ("[" * (depth - around) + r'"]\\\"[[["' + "]" * (depth - around))

    deepest = legacy.from_json(cls, nested(511))
    assert legacy.from_array(cls, legacy.to_array(deepest)) == deepest
    for depth in (512, 100_000):
        with pytest.raises(ToolwireError, match="nested more than 511"):
            legacy.from_json(cls, nested(depth))


def test_brackets_in_strings_are_not_nesting():
    assert legacy.from_array(FunctionCall, {"name": "f", "args": "[" * 2000}).args_json == json.dumps("[" * 2000)


def test_a_local_file_is_never_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "abcd").write_text("secret")
    with pytest.raises(ToolwireError, match="not an http or https URL"):
        legacy.from_array(File, {"fileType": "remote", "mimeType": "text/plain", "url": f"file://{tmp_path}/abcd"})
    file = legacy.from_array(File, {"fileType": "inline", "mimeType": "text/plain", "base64Data": "abcd"})
    assert file.data == base64.b64decode("abcd")


@pytest.mark.parametrize(
    "text",
    [
        "data:text/plain; charset=utf-8;base64,AAEC",
        "data:image;base64,AAEC",
        "data:a/b;name=a.png;base64,AAEC",
        "https://u%zz@example.com/a.png",
        f"https://{'a.' * 126}com/a.png",
    ],
)
def test_a_source_that_php_refuses_is_refused_whatever_the_mime_type(text):
    with pytest.raises(ToolwireError, match="is not an http or https URL"):
        legacy.from_array(File, {"fileType": "remote", "mimeType": "a/b", "url": text})


def test_the_sides_of_a_ratio_compare_exactly():
    config = {"outputMediaOrientation": "landscape", "outputMediaAspectRatio": "9007199254740993:09007199254740992"}
    assert legacy.to_array(legacy.from_array(ModelConfig, config)) == config


def test_an_error_never_carries_control_characters():
    with pytest.raises(ToolwireError) as raised:
        legacy.from_json(FunctionDeclaration, b'{"name":"","description":"","\\u001b[2J\\n\\u009b":"\xff"}')
    assert str(raised.value).isprintable()


def test_only_toolwire_types_are_read():
    with pytest.raises(ToolwireError, match="expected a toolwire message type, got dict"):
        legacy.from_json(dict, "{}")
