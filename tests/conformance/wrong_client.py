"""The Python client with the one mistake named on the command line, to show that the runner notices."""

import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "interop/python"))

import main_client

from toolwire import FunctionCall, FunctionDeclaration


def drop_unknown_fields(message):
    message.DiscardUnknownFields()


def drop_false(message):
    if isinstance(message, FunctionDeclaration) and not message.defer_loading:
        message.ClearField("defer_loading")


def rewrite_arguments(message, sort_keys=False, parse_int=int):
    if isinstance(message, FunctionCall) and message.args_json:
        value = json.loads(message.args_json, parse_int=parse_int)
        message.args_json = json.dumps(value, sort_keys=sort_keys, separators=(",", ":"))


EDITS = {
    "drops-unknown-fields": drop_unknown_fields,
    "drops-false": drop_false,
    "sorts-keys": lambda message: rewrite_arguments(message, sort_keys=True),
    "rounds-integers": lambda message: rewrite_arguments(message, parse_int=lambda text: int(float(text))),
}
ANSWERS = {
    "echoes": lambda request: request.get("input", ""),
    "refuses-everything": lambda request: int("not a number"),
    "sorts-tools": lambda request: sorted(main_client.answer(request)),
}

if __name__ == "__main__":
    mistake, read = sys.argv[1], main_client.read

    def read_wrongly(*arguments):
        message = read(*arguments)
        EDITS[mistake](message)
        return message

    main_client.read = read_wrongly if mistake in EDITS else read
    main_client.serve(ANSWERS.get(mistake, main_client.answer))
