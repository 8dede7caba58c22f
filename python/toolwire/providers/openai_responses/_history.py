"""Steps to the input items of the Responses API."""

from __future__ import annotations

from collections.abc import Callable

from toolwire import _json, _mime
from toolwire._json import Object
from toolwire._untyped import has
from toolwire.errors import quoted
from toolwire.providers import _files
from toolwire.providers._steps import Answer, Attachment, Call, Item, Step, Text, Turn
from toolwire.providers._tools import Tool, Toolset
from toolwire.v1.file_pb2 import File

# Items that only the application writes, or that have a neutral form.
_NOT_ITEMS = {
    *("function_call", "function_call_output", "custom_tool_call", "custom_tool_call_output"),
    *("additional_tools", "compaction_trigger", "configuration_update", "item_reference", "mcp_approval_response"),
}
# Requests that are refused without an answer, which only a payload in a user message could give.
_UNANSWERABLE = {"apply_patch_call", "computer_call", "local_shell_call", "mcp_approval_request"}
_NEEDS: dict[str, dict[str, type]] = {
    "message": {"role": str, "content": list},
    "reasoning": {"id": str, "summary": list},
    "tool_search_call": {"arguments": dict},
    "tool_search_output": {"tools": list},
}
_SEARCH_TYPES = ("tool_search_call", "tool_search_output")
_ID_PREFIXES = {
    "function_call": "fc_",
    "message": "msg_",
    "reasoning": "rs_",
    "tool_search_call": "tsc_",
    "tool_search_output": "tso_",
}


def vet(turns: list[Turn], searches_natively: bool, is_stored: bool, checks_ids: bool, notes: list[str]) -> None:
    """Reasoning and the items after it refer to each other by id, so a turn keeps all of its ids or none."""
    seen: set[str] = set()
    for turn in turns:
        if not turn.is_model:
            continue
        intact, has_reasoning, with_ids = True, False, []
        awaited: list[Item] = []  # Reasoning that no item has followed yet.
        for step in turn.steps:
            kind, fields = _own_fields(step, searches_natively)
            if fields is None:
                # Text that continues a message has no id of its own.
                continues = type(step) is Text and step.extras is not None
                intact &= continues or not (awaited or type(step) is Item)
                continue
            fields.pop("created_by", None)
            item_id = fields.get("id")
            if awaited and awaited[-1].extras:
                intact &= awaited[-1].extras.get("followed_by") == item_id
            if item_id is not None:
                with_ids.append(fields)
                fits = isinstance(item_id, str) and item_id not in seen
                intact &= fits and (not checks_ids or item_id.startswith(_ID_PREFIXES.get(kind, "")))
                seen.add(str(item_id))
            if kind == "reasoning" and type(step) is Item:
                fields.pop("status", None)
                intact &= is_stored or bool(fields.get("encrypted_content"))
                has_reasoning = True
                awaited.append(step)
            else:
                intact &= not (awaited and item_id is None and checks_ids)
                awaited = []
        for item in awaited:
            item.data = None
        if not intact and (with_ids or has_reasoning):
            _unlink(turn, with_ids, notes)


def _own_fields(step: Step, searches_natively: bool) -> tuple[str, Object | None]:
    """Return the type of the item that a step came as, and those of its fields that hold the id."""
    if type(step) is Item:
        if step.data is not None and not _is_item(step.data, searches_natively, by_client=False):
            step.data = None
        return (step.data["type"], step.data) if step.data else ("", None)
    if type(step) is Call:
        item = step.item
        if item is None:
            return "custom_tool_call" if _is_custom(step) else "function_call", step.extras
        if item.get("type") != "tool_search_call" or not _is_item(item, searches_natively, by_client=True):
            step.item = None
        return "tool_search_call", step.item
    if type(step) is Text:
        message = step.extras.get("message") if step.extras else None
        return "message", message if isinstance(message, dict) else None
    if type(step) is Attachment and step.extras and step.extras.get("type") == "image_generation_call":
        return "image_generation_call", step.extras
    return "", None


def _is_custom(call: Call) -> bool:
    return bool(call.extras and call.extras.get("type") == "custom_tool_call")


def _is_item(item: Object, searches_natively: bool, by_client: bool) -> bool:
    kind = item.get("type")
    if (
        not isinstance(kind, str)
        or kind in _NOT_ITEMS
        or kind in _UNANSWERABLE
        or item.get("role", "assistant") != "assistant"
    ):
        return False
    if kind in _SEARCH_TYPES and not (searches_natively and (item.get("execution") == "client") == by_client):
        return False
    return has(item, _NEEDS.get(kind))


def _unlink(turn: Turn, with_ids: list[Object], notes: list[str]) -> None:
    notes.append(turn.note("left out its reasoning and item ids, which the provider could not match up"))
    for step in turn.steps:
        # Items other than searches cannot be sent without their ids.
        if type(step) is Item and step.data and "id" in step.data and step.data["type"] not in _SEARCH_TYPES:
            step.data = None
    for fields in with_ids:
        del fields["id"]


def drop_removed_tools(turns: list[Turn], tools: Toolset, own_tools: list[Object], notes: list[str]) -> None:
    """A search output holds whole definitions, so it would keep a removed tool callable."""
    own_names = [tool.get("name") for tool in own_tools]
    has_mcp = any(tool.get("type") == "mcp" for tool in own_tools)

    def is_current(entry: object, namespace: str, item: Item, turn: Turn) -> bool:
        if not isinstance(entry, dict):
            return False
        name = str(entry.get("name"))
        if entry.get("type") == "namespace" and not namespace and isinstance(entry.get("tools"), list):
            entry["tools"] = [member for member in entry["tools"] if is_current(member, name, item, turn)]
            return bool(entry["tools"])
        if entry.get("type") != "function" or tools.on_wire(namespace, name) or (namespace or name) in own_names:
            return True
        # Only the provider knows the names on an MCP server.
        if has_mcp and not tools.found(item.search, namespace, name):
            return True
        notes.append(turn.note(f"a search found {quoted(name)}, which has left the catalog"))
        return False

    for turn in turns:
        for item in turn.steps:
            if type(item) is Item and item.data and item.data["type"] == "tool_search_output":
                item.data["tools"] = [entry for entry in item.data["tools"] if is_current(entry, "", item, turn)]


class Writer:
    def __init__(
        self,
        has_namespaces: bool,
        searches_natively: bool,
        define: Callable[[list[Tool]], list[Object]],
        notes: list[str],
    ) -> None:
        self._has_namespaces = has_namespaces
        self._searches_natively = searches_natively
        self._shared_definitions = define
        self._notes = notes
        self._items: list[Object] = []

    def write(self, turns: list[Turn]) -> list[Object]:
        for turn in turns:
            if turn.is_model:
                self._model_turn(turn)
                continue
            if turn.answered:
                self._answers(turn.answered)
            if turn.steps:
                content = [self._user_content(step, turn) for step in turn.steps]
                self._items.append({"role": "user", "content": content})
        return self._items

    def _define(self, tools: list[Tool]) -> list[Object]:
        # A copy, since callers may edit the input, and the schemas serve every request.
        return list(_json.value_of(_json.encode(self._shared_definitions(tools))))

    def _model_turn(self, turn: Turn) -> None:
        items = self._items
        content: list[Object] | None = None  # Of the provider's message that further text may continue.
        for step in turn.steps:
            if type(step) is Text:
                content = self._text(step, content)
                continue
            content = None
            if type(step) is Call:
                items.append(self._search_call(step) if self._is_search_item(step) else self._function_call(step))
            elif type(step) is Item and step.data:
                items.append(step.data)
            elif type(step) is not Attachment:
                self._notes.append(turn.note("left out reasoning that is not in this API's form"))
            elif step.extras and step.extras.get("type") == "image_generation_call" and "id" in step.extras:
                items.append({**step.extras, "result": _files.base64(step.file)})
            else:
                items.append({"role": "assistant", "content": _files.stand_in(step.file, turn, self._notes)})

    def _text(self, step: Text, content: list[Object] | None) -> list[Object] | None:
        extras = step.extras or {}
        message, part = extras.get("message"), extras.get("content")
        if isinstance(message, dict):
            content = [] if "id" in message else None
            if content is not None:
                self._items.append({**message, "type": "message", "role": "assistant", "content": content})
        if content is not None and isinstance(part, dict):
            kind, key = ("refusal", "refusal") if part.get("type") == "refusal" else ("output_text", "text")
            content.append({**part, "type": kind, key: step.text})
            others = extras.get("after")
            content += [other for other in others if isinstance(other, dict)] if isinstance(others, list) else []
            return content
        if step.text:
            phase = {"phase": message["phase"]} if isinstance(message, dict) and "phase" in message else {}
            self._items.append({"role": "assistant", "content": step.text, **phase})
        return None

    def _is_search_item(self, call: Call) -> bool:
        """A search that the provider made as a function call goes back as one."""
        return call.is_search and self._searches_natively and call.extras is None

    def _search_call(self, call: Call) -> Object:
        item = call.item or {"type": "tool_search_call", "status": "completed", "arguments": call.arguments}
        return {**item, "execution": "client", "call_id": call.id}

    def _function_call(self, call: Call) -> Object:
        tool, extras = call.tool, call.extras
        namespace = tool.wire_namespace or (tool.wire_name if tool.deferred and self._searches_natively else None)
        if extras is not None:
            name, given = extras.pop("name", tool.name), extras.pop("namespace", None)
            # The provider's own spelling stands, even a missing namespace, while it still names the tool.
            if self._has_namespaces and name == tool.wire_name and given in (None, tool.wire_namespace or name):
                namespace = given
            extras.pop("role", None)
        item = {"type": "function_call", "call_id": call.id, "name": tool.wire_name}
        if _is_custom(call):
            item |= {"type": "custom_tool_call", "input": str(next(iter(call.arguments.values()), ""))}
        else:
            item["arguments"] = call.text()
        if namespace:
            item["namespace"] = namespace
        return {**extras, **item} if extras else item

    def _answers(self, answered: list[tuple[Call, Answer]]) -> None:
        added: list[Tool] = []
        for call, answer in answered:
            if self._is_search_item(call):
                output = {
                    "type": "tool_search_output",
                    "call_id": call.id,
                    "execution": "client",
                    "status": "completed",
                }
                self._items.append({**output, "tools": self._define(answer.found or [])})
                continue
            kind = "custom_tool_call_output" if _is_custom(call) else "function_call_output"
            self._items.append({"type": kind, "call_id": call.id, "output": answer.text})
            if call.extras and "caller" in call.extras:
                self._items[-1]["caller"] = call.extras["caller"]
            if answer.found and self._searches_natively:
                added += answer.found
        if added:
            tools = self._define(list(dict.fromkeys(added)))
            for entry in tools:
                for function in entry.get("tools", [entry]):
                    del function["defer_loading"]
            self._items.append({"type": "additional_tools", "role": "developer", "tools": tools})

    def _user_content(self, step: Step, turn: Turn) -> Object:
        if type(step) is Text:
            return {"type": "input_text", "text": step.text}
        assert type(step) is Attachment
        return _file(step.file) or {"type": "input_text", "text": _files.stand_in(step.file, turn, self._notes)}


def _file(file: File) -> Object | None:
    if file.mime_type.lower() in _files.IMAGE_TYPES:
        return {"type": "input_image", "image_url": _files.url(file), "detail": "auto"}
    if _mime.modality(file.mime_type) == "document":
        return {"type": "input_file", **({"file_url": file.url} if file.url else _files.named_data(file))}
    text = _files.text(file)
    return {"type": "input_text", "text": text} if text else None
