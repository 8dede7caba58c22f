"""Rules that span fields. They hold for a message that was just read and for one about to be written."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from toolwire.errors import ToolwireError, json_path, quoted
from toolwire.legacy import _files
from toolwire.v1 import config_pb2, function_pb2, message_pb2, model_pb2, result_pb2, search_pb2

PROVIDER_ID = "[a-z0-9_-]+"

_FORBIDDEN_CONTENT = {
    message_pb2.ROLE_USER: ("function_call", "a user message cannot hold a function call"),
    message_pb2.ROLE_MODEL: ("function_response", "a model message cannot hold a function response"),
}


def _call_or_response(message: function_pb2.FunctionCall | function_pb2.FunctionResponse) -> None:
    if not (message.HasField("id") or message.HasField("name")):
        raise ToolwireError("needs an id or a name")


def _message(message: message_pb2.Message) -> None:
    if forbidden := _FORBIDDEN_CONTENT.get(message.role):
        content: Any = forbidden[0]
        for index, part in enumerate(message.parts[:]):
            if part.HasField(content):
                raise ToolwireError(forbidden[1], json_path("parts", index))


def _config(config: config_pb2.ModelConfig) -> None:
    if config.HasField("dimensions") and config.dimensions < 1:
        raise ToolwireError("must be at least 1", "$.dimensions")
    if not config.HasField("output_media_aspect_ratio"):
        return
    ratio, path = config.output_media_aspect_ratio, "$.outputMediaAspectRatio"
    if not re.fullmatch("[0-9]+:[0-9]+", ratio):
        raise ToolwireError(f'expected a ratio such as "16:9", got {quoted(ratio)}', path)
    width, height = ratio.split(":")
    # Compared as digits, since a side may be too long for a number.
    wide, high = (side.rjust(len(ratio), "0") for side in (width, height))
    fits = {
        config_pb2.MEDIA_ORIENTATION_SQUARE: width == height,
        config_pb2.MEDIA_ORIENTATION_LANDSCAPE: wide > high,
        config_pb2.MEDIA_ORIENTATION_PORTRAIT: wide < high,
    }
    if not fits.get(config.output_media_orientation, True):
        raise ToolwireError(f"{quoted(ratio)} contradicts outputMediaOrientation", path)


def _tool_search(search: search_pb2.ToolSearch) -> None:
    if search.HasField("limit") and search.limit < 1:
        raise ToolwireError("must be at least 1", "$.limit")


def _provider(provider: model_pb2.ProviderMetadata) -> None:
    if not re.fullmatch(PROVIDER_ID, provider.id):
        raise ToolwireError(f"expected one or more of a-z, 0-9, _ and -, got {quoted(provider.id)}", "$.id")


def _candidate(candidate: result_pb2.Candidate) -> None:
    if candidate.message.role == message_pb2.ROLE_USER:
        raise ToolwireError("a candidate's role must be model", "$.message.role")


def _result(result: result_pb2.GenerativeAiResult) -> None:
    if not result.candidates:
        raise ToolwireError("needs at least one candidate", "$.candidates")


def _operation(operation: result_pb2.GenerativeAiOperation) -> None:
    if operation.state == result_pb2.OPERATION_STATE_SUCCEEDED and not operation.HasField("result"):
        raise ToolwireError("required once the operation has succeeded", "$.result")


RULES: dict[str, Callable[[Any], None]] = {
    "Candidate": _candidate,
    "File": _files.check,
    "FunctionCall": _call_or_response,
    "FunctionResponse": _call_or_response,
    "GenerativeAiOperation": _operation,
    "GenerativeAiResult": _result,
    "Message": _message,
    "ModelConfig": _config,
    "ProviderMetadata": _provider,
    "ToolSearch": _tool_search,
}
