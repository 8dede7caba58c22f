"""Steps to Anthropic's messages."""

from __future__ import annotations

from collections.abc import Collection

from toolwire import _json
from toolwire._json import Object
from toolwire._untyped import has
from toolwire.errors import ToolwireError, quoted
from toolwire.providers import _files
from toolwire.providers._steps import Answer, Attachment, Call, Item, Step, Text, Thought, Turn
from toolwire.providers._tools import Toolset
from toolwire.providers.anthropic_messages._response import SEARCH_NAMES

# Blocks that only the application writes, or that have a neutral form.
_NOT_ITEMS = {"message", "tool_use", "tool_result", "tool_reference", "tool_addition", "tool_removal", "text"}
_NEEDS: dict[str, dict[str, type]] = {
    "server_tool_use": {"id": str, "name": str, "input": dict},
    "tool_search_tool_result": {"tool_use_id": str, "content": dict},
    "redacted_thinking": {"data": str},
    "thinking": {"thinking": str, "signature": str},
}


def vet(turns: list[Turn], searches_natively: bool, listed: set[str], notes: list[str]) -> None:
    """Keep a server tool's call only while its result can still follow, and a result only after its call."""
    waiting: dict[str, tuple[Item, Turn]] = {}
    seen: set[str] = set()
    last_model_turn = None
    for turn in turns:
        if not turn.is_model:
            if turn.steps and waiting:  # Anything but tool results ends the model's turn.
                _abandon(waiting.values(), notes)
                waiting.clear()
            continue
        last_model_turn = turn
        for item in turn.steps:
            if type(item) is Call:
                item.item = None
            if type(item) is not Item or (block := item.data) is None:
                continue
            if not _is_block(block) or (not searches_natively and _is_search(block)):
                item.data = None
            elif block["type"].endswith("_tool_use"):
                if (block_id := str(block.get("id"))) in seen:
                    item.data = None
                else:
                    seen.add(block_id)
                    waiting[block_id] = item, turn
            elif block["type"].endswith("_tool_result") and not waiting.pop(str(block.get("tool_use_id")), None):
                item.data = None
    _abandon(
        [
            (item, turn)
            for item, turn in waiting.values()
            if turn is not last_model_turn or (item.data and _is_search(item.data) and item.data["name"] not in listed)
        ],
        notes,
    )


def _abandon(calls: Collection[tuple[Item, Turn]], notes: list[str]) -> None:
    for item, turn in calls:
        item.data = None
        notes.append(turn.note("the conversation went on before a server tool's call had run"))


def _is_block(block: Object) -> bool:
    kind = block.get("type")
    return isinstance(kind, str) and kind not in _NOT_ITEMS and "role" not in block and has(block, _NEEDS.get(kind))


def _is_search(block: Object) -> bool:
    kind = block["type"]
    return bool(kind == "tool_search_tool_result" or (kind == "server_tool_use" and block["name"] in SEARCH_NAMES))


def drop_dangling_references(
    turns: list[Turn], listed: set[str], has_toolsets: bool, tools: Toolset, notes: list[str]
) -> None:
    """A reference to a tool that the request does not list is refused, wherever in the history it is."""
    for turn in turns:
        for item in turn.steps:
            if type(item) is not Item or not item.data or item.data["type"] != "tool_search_tool_result":
                continue
            content = item.data["content"]
            if not isinstance(references := content.get("tool_references"), list):
                continue
            content["tool_references"] = kept = []
            for reference in references:
                name = str(reference.get("tool_name")) if isinstance(reference, dict) else ""
                # Only the server knows the names in a toolset.
                if name in listed or (
                    has_toolsets and name not in SEARCH_NAMES and not tools.found(item.search, "", name)
                ):
                    kept.append(reference)
                else:
                    notes.append(turn.note(f"a search found {quoted(name)}, which has left the catalog"))


def messages(turns: list[Turn], can_refer: bool, notes: list[str]) -> list[Object]:
    written: list[Object] = []
    for turn in turns:
        blocks = [_result(call, answer, can_refer) for call, answer in turn.answered] if turn.answered else []
        for step in turn.steps:
            if block := _block(step, turn, notes):
                blocks.append(block)
        if blocks and (len(blocks) > 1 or blocks[0].get("text", "-").strip()):
            written.append({"role": "assistant" if turn.is_model else "user", "content": blocks})
    if not written or written[0]["role"] != "user":
        notes.append("the history does not start with the user, so a short user message was put first")
        written.insert(0, {"role": "user", "content": [{"type": "text", "text": "(The conversation continues.)"}]})
    return written


def has_thinking(written: list[Object]) -> bool:
    return any(block["type"].endswith("thinking") for message in written for block in message["content"])


def _block(step: Step, turn: Turn, notes: list[str]) -> Object | None:
    if type(step) is Text:
        return _with({"type": "text", "text": step.text}, step.extras) if step.text else None
    if type(step) is Call:
        block = {"type": "tool_use", "id": step.id, "name": step.tool.wire_name, "input": _input(step)}
        return _with(block, step.extras)
    if type(step) is Item:
        return step.data
    if type(step) is Thought:
        # A compatible server may sign nothing, and then wants the empty signature back.
        return _with({"type": "thinking", "thinking": step.text, "signature": step.signature}, step.extras)
    assert type(step) is Attachment
    return (not turn.is_model and _file(step)) or {"type": "text", "text": _files.stand_in(step.file, turn, notes)}


def _with(block: Object, extras: Object | None) -> Object:
    """Add the provider's own fields, which can never replace a neutral one."""
    return {**block, **extras, **block} if extras else block


def _input(call: Call) -> object:
    if call.spelling:
        try:
            if isinstance(given := _json.parse(call.spelling), dict):
                return given
        except ToolwireError:
            pass  # Cut short in a stream. The API takes only an object.
    return call.arguments


def _result(call: Call, answer: Answer, can_refer: bool) -> Object:
    block: Object = {"type": "tool_result", "tool_use_id": call.id, "content": answer.text}
    if answer.found and can_refer:
        block["content"] = [{"type": "tool_reference", "tool_name": tool.wire_name} for tool in answer.found]
    if answer.is_error:
        block["is_error"] = True
    if call.extras and "toolset_name" in call.extras:
        block["toolset_name"] = call.extras["toolset_name"]
    return block


def _file(attachment: Attachment) -> Object | None:
    file = attachment.file
    mime_type = file.mime_type.lower()
    if mime_type in _files.IMAGE_TYPES or mime_type == "application/pdf":
        source = {"type": "url", "url": file.url}
        if not file.url:
            source = {"type": "base64", "media_type": mime_type, "data": _files.base64(file)}
        return {"type": "image" if mime_type in _files.IMAGE_TYPES else "document", "source": source}
    if text := _files.text(file):
        return {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": text}}
    return None
