"""The two custom options that bear on the catalog: `tools` and `tool_choice`."""

from __future__ import annotations

from collections.abc import Callable

from toolwire._json import Object
from toolwire._naming import check_distinct, qualified
from toolwire._own_tools import deferral_holders, is_deferred
from toolwire.errors import UnsupportedError, quoted
from toolwire.providers._gating import Mode
from toolwire.providers._tools import Toolset


def adopt_own_tools(own_tools: list[Object], declarations: list[Object], mode: Mode, notes: list[str]) -> list[Object]:
    """Return the provider's own tools from the custom options, fit to join the tool list."""
    adopted = []
    for tool in own_tools:
        label = quoted(name_of(tool) or tool.get("server_label") or tool.get("mcp_server_name") or tool.get("type"))
        if str(tool.get("type")).startswith("tool_search"):
            notes.append(f"left out the custom tool {label}: the search tool follows from toolSearchOptions")
            continue
        if is_deferred(tool) and mode is not Mode.HOSTED:
            notes.append(f"the custom tool {label} is sent eagerly, since only a hosted search could find it")
            for holder in deferral_holders(tool):
                holder.pop("defer_loading", None)
        if is_deferred(tool) and tool.pop("cache_control", None):
            notes.append(f"left out the cache marker of the custom tool {label}, which is deferred")
        adopted.append(tool)
    if names := [("", name) for tool in adopted if (name := name_of(tool))]:
        check_distinct(
            names + [(declaration.get("namespace", ""), declaration["name"]) for declaration in declarations]
        )
    return adopted


def pin_tool_choice(custom: Object, declarations: list[Object], notes: list[str]) -> Callable[[Toolset], None] | None:
    """Make the function that tool_choice names eager, and return what writes its wire name there."""
    choice = custom.get("tool_choice")
    name = name_of(choice)
    if name is None or not isinstance(choice, dict):
        return None
    named = [entry for entry in declarations if name == qualified(entry.get("namespace", ""), entry["name"])]
    named = named or [entry for entry in declarations if name == entry["name"]]
    if len(named) != 1:
        return None
    if named[0].pop("deferLoading", None):
        notes.append(f"{quoted(name)} is sent eagerly, since tool_choice names it")

    def spell(tools: Toolset) -> None:
        tool = tools.called(named[0].get("namespace", ""), named[0]["name"], guess=False)
        if tool.wire_namespace:
            raise UnsupportedError(f"tool_choice cannot name {tool}, which is in a namespace")
        (choice if "name" in choice else choice["function"])["name"] = tool.wire_name

    return spell


def name_of(entry: object) -> str | None:
    """Return the name in a tool or a tool choice. Chat Completions has it one level down."""
    if isinstance(entry, dict) and "name" not in entry:
        entry = entry.get("function")
    name = entry.get("name") if isinstance(entry, dict) else None
    return name if isinstance(name, str) else None
