"""Shapes to messages, by a function that is compiled once for each type."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import msgspec
from google.protobuf.message import Message as ProtoMessage

from toolwire.errors import ToolwireError, located
from toolwire.legacy import _shapes, _values
from toolwire.legacy._layout import (
    BARE_LISTS,
    KEEP_EMPTY_LISTS,
    TAGGED_ONEOFS,
    Descriptor,
    Key,
    descriptor_of,
    keys_of,
    spellings,
)
from toolwire.legacy._rules import RULES
from toolwire.legacy._source import Source, at, block
from toolwire.legacy._special import Special, plan

M = TypeVar("M", bound=ProtoMessage)


def read(cls: type[M], data: bytes) -> M:
    """Return the message that minified JSON describes."""
    descriptor, message = descriptor_of(cls), cls()
    try:
        _filler(descriptor)(_shapes.decode(descriptor, data), message, 1)
    except ToolwireError as error:
        raise located(error) from None
    return message


@cache
def _filler(descriptor: Descriptor) -> Callable[[Any, Any, int], None]:
    """Return fill(shape, message, depth), where depth counts the shape and the containers around it."""
    source = Source(f"read_{descriptor.name}", "shape, message, depth")
    if descriptor.name in BARE_LISTS:
        return source.build(["value = shape", *_store_list(source, keys_of(descriptor)[0], "depth")])
    body, arms = [], dict[str, list[Key]]()
    for step in plan(descriptor):
        if isinstance(step, Special):
            body.append(f"{source.use(step.read)}(shape, message, depth)")
            continue
        if step.oneof:
            if step.oneof not in arms:
                body.append(f"{step.oneof}_count = 0")
            arms.setdefault(step.oneof, []).append(step)
        body += _read_key(source, step, descriptor.name)
    for oneof, keys in arms.items():
        exactly = f"{descriptor.name}.{oneof}" in TAGGED_ONEOFS
        cause = f"needs {'exactly' if exactly else 'at most'} one of {', '.join(key.name for key in keys)}"
        body += block(f"if {oneof}_count {'!=' if exactly else '>'} 1:", [f"raise ToolwireError({cause!r})"])
    body += block("if shape.unknown_keys:", [f"{source.use(_keep_unknown)}(shape.unknown_keys, message, depth)"])
    if rule := RULES.get(descriptor.name):
        body.append(f"{source.use(rule)}(message)")
    return source.build(body)


def _read_key(source: Source, key: Key, owner: str) -> list[str]:
    field = f"message.{key.field.name}"
    if key.repeated:
        store = _store_list(source, key, "depth + 1")
        if owner in KEEP_EMPTY_LISTS:
            store += block("if not value:", [f"message.legacy_extras.empty_lists.append({key.name!r})"])
    elif key.kind == "message":
        fill = source.use(_filler(key.field.message_type))
        store = [f"child = {field}", "child.SetInParent()", f"{fill}(value, child, depth + 1)"]
    else:
        store = [f"{field} = {_convert(source, key, 'value', 'depth')}"]
    store = at(repr(key.name), store)
    if key.oneof:
        store.append(f"{key.oneof}_count += 1")
    if not key.required:
        unparsed = key.kind in ("json", "object") and not key.repeated
        null = source.use(_values.NULL)
        store = block(f"if value is not {null} and value != {null}:" if unparsed else "if value is not None:", store)
    return [f"value = shape.{key.name}", *store]


def _store_list(source: Source, key: Key, depth: str) -> list[str]:
    if key.kind == "message":
        store = f"{source.use(_filler(key.field.message_type))}(member, add(), {depth} + 1)"
    else:
        store = f"add({_convert(source, key, 'member', depth)})"
    return [
        f"add = message.{key.field.name}.{'add' if key.kind == 'message' else 'append'}",
        *at("index", block("for index, member in enumerate(value):", [store])),
    ]


def _convert(source: Source, key: Key, value: str, depth: str) -> str:
    if key.kind == "enum":
        numbers = {name: number for number, name in spellings(key.field.enum_type).items()}
        return f"{source.use(numbers)}[{value}]"
    if key.kind in ("json", "object"):
        return f"{source.use(_values.read_json if key.kind == 'json' else _values.read_object)}({value}, {depth})"
    return f"{source.use(_values.read_bytes)}({value})" if key.kind == "bytes" else value


def _keep_unknown(entries: list[tuple[str, msgspec.Raw]], message: Any, depth: int) -> None:
    for key, raw in entries:
        try:
            message.legacy_extras.unknown_keys.add(key=key, value_json=_values.read_json(raw, depth))
        except ValueError as error:
            raise located(error, key) from None
