"""Chat Completions responses, whole and streamed, to the model's turn."""

from __future__ import annotations

from typing import Any

from toolwire import _json
from toolwire._json import Object
from toolwire._untyped import as_object, each, peek, take
from toolwire.errors import IncompleteStreamError, ProviderError, ToolwireError, located
from toolwire.legacy._values import read_bytes
from toolwire.providers import _streams
from toolwire.providers._results import CandidateBuilder, present, raise_if_error
from toolwire.v1 import result_pb2

REASONING_KEYS = ("reasoning_content", "reasoning")

_FINISH_REASONS = {
    "stop": result_pb2.FINISH_REASON_STOP,
    "tool_calls": result_pb2.FINISH_REASON_TOOL_CALLS,
    "function_call": result_pb2.FINISH_REASON_TOOL_CALLS,
    "length": result_pb2.FINISH_REASON_LENGTH,
    "content_filter": result_pb2.FINISH_REASON_CONTENT_FILTER,
}
# In a stream, strings arrive in pieces. These arrive whole, and some servers repeat them in every chunk.
_WHOLE = {"role", "id", "type", "name", "format", "finish_reason", "native_finish_reason", "thought_signature"}


def read(choice: object, turn: CandidateBuilder, audio_type: str) -> None:
    message = present(take(choice, "message", dict))
    raise_if_error(as_object(choice))
    if as_object(choice).get("finish_reason", "stop") is None:
        raise ProviderError("the response's finish_reason is null, so it is not finished")
    reason = _FINISH_REASONS.get(peek(choice, "finish_reason", str, "stop"), result_pb2.FINISH_REASON_ERROR)
    try:
        if refusal := take(message, "refusal", str, ""):
            reason = result_pb2.FINISH_REASON_CONTENT_FILTER
        _add_content(message, turn, audio_type)
        if refusal:
            turn.text(refusal, {"key": "refusal"})
        calls = take(message, "tool_calls", list, [])
        if "function_call" in message:
            calls.append({"function": message.pop("function_call")})
        cut_short = reason not in (result_pb2.FINISH_REASON_STOP, result_pb2.FINISH_REASON_TOOL_CALLS)
        each(calls, lambda call: _add_call(call, turn, cut_short and call is calls[-1]), "tool_calls")
    except ToolwireError as error:
        raise located(error, "message") from None
    for key in ("role", "parsed"):  # The second is the SDK's addition.
        message.pop(key, None)
    if extra_fields := {key: value for key, value in message.items() if value != []}:
        turn.item(extra_fields)
    turn.finish(reason)


def _add_content(message: Object, turn: CandidateBuilder, audio_type: str) -> None:
    for key in REASONING_KEYS:
        if isinstance(message.get(key), str):
            turn.thought(message.pop(key), {"key": key})
    # Citations stay with the text for the application. Requests have no field for them.
    citations = take(message, "annotations", list, [])
    if isinstance(message.get("content"), list):
        for chunk in each(message.pop("content"), as_object, "content"):
            if chunk.get("type") == "text":
                turn.text(take(chunk, "text", str))
            else:
                turn.item({"content_chunk": chunk})
    elif text := take(message, "content", str, ""):
        turn.text(text, {"annotations": citations} if citations else {} if text.isspace() else None)
    if audio := take(message, "audio", dict, {}):
        turn.text(take(audio, "transcript", str, ""), {"key": "transcript"})
        turn.file(audio_type, b"".join(map(read_bytes, _base64_runs(take(audio, "data", str, "")))), audio)


def _base64_runs(text: str) -> list[str]:
    """Streamed audio is padded chunk by chunk."""
    return text.replace("=", " ").split()


def _add_call(call: object, turn: CandidateBuilder, cut_short: bool) -> None:
    function = take(call, "function", dict)
    extras = {key: value for key, value in present(as_object(call)).items() if key not in ("type", "index")}
    name, given = take(function, "name", str), function.pop("arguments", None)
    text = given if isinstance(given, str) else "" if given is None else _json.encode(given).decode()
    function.pop("parsed_arguments", None)  # The SDK's addition.
    if others := present(function):
        extras["function"] = others
    # Arguments that end in "}" are either whole or not JSON.
    part = turn.call(take(extras, "id", str, ""), name, text, extras, cut_short=cut_short and not text.endswith("}"))
    signature: Any = extras
    for key in ("extra_content", "google", "thought_signature"):
        signature = signature.get(key) if isinstance(signature, dict) else None
    if isinstance(signature, str):
        part.thought_signature = signature


class Stream:
    def __init__(self) -> None:
        self._response: Object = {}
        self._choices: dict[int, Object] = {}

    def wants(self, event_type: str) -> bool:
        return False  # Chunks have no type.

    def add(self, event: Object) -> None:
        choices = each(take(event, "choices", list, []), as_object, "choices")
        self._response.update({key: value for key, value in event.items() if value})
        for choice in choices:
            raise_if_error(choice)
            choice["message"] = take(choice, "delta", dict, {})
            _merge(self._choices.setdefault(peek(choice, "index", int, 0), {}), choice)

    def response(self) -> Object:
        choices = [self._choices[index] for index in sorted(self._choices)]
        if not choices or not all(choice.get("finish_reason") for choice in choices):
            raise IncompleteStreamError("the stream ended before its finish_reason")
        _streams.join(choices)
        return {**self._response, "choices": choices}


def _merge(so_far: Object, delta: Object) -> None:
    for key, value in delta.items():
        earlier = so_far.get(key)
        if isinstance(value, str) and key not in _WHOLE:
            _streams.append(so_far, key, value)
        elif isinstance(value, dict):
            _merge(earlier if isinstance(earlier, dict) else _reset(so_far, key, {}), value)
        elif isinstance(value, list):
            _merge_list(earlier if type(earlier) is list else _reset(so_far, key, []), value, key == "tool_calls")
        elif value or (earlier is None and value is not None):
            so_far[key] = value


def _reset(so_far: Object, key: str, empty: Any) -> Any:
    so_far[key] = empty
    return empty


def _merge_list(members: list[Any], deltas: list[Any], holds_calls: bool) -> None:
    for delta in deltas:
        if not isinstance(delta, dict) or not (holds_calls or "index" in delta):
            members.append(delta)
            continue
        index = delta.get("index")
        member = next((m for m in reversed(members) if isinstance(m, dict) and m.get("index") == index), None)
        if member is None or _starts_another(member, delta):
            members.append(member := {})
        _merge(member, delta)


def _starts_another(member: Object, delta: Object) -> bool:
    """Some servers give every call the same index, or none."""
    if any(delta.get(key) and member.get(key) not in (None, "", delta[key]) for key in ("id", "type")):
        return True
    earlier, function = member.get("function"), delta.get("function")
    if delta.get("id") or not (isinstance(earlier, dict) and isinstance(function, dict) and function.get("name")):
        return False
    # A name without an id starts a call, unless the server repeats the name while the arguments arrive.
    arguments = earlier.get("arguments")
    is_whole = isinstance(arguments, _streams.Fragments) and arguments[-1].endswith("}")
    return earlier.get("name") not in (None, "", function["name"]) or (is_whole and _is_json("".join(arguments or ())))


def _is_json(text: str) -> bool:
    try:
        _json.parse(text)
    except ToolwireError:
        return False
    return True
