"""Function declarations from the tool listings that applications already have."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterable
from typing import Any

from google.protobuf.message import Message as ProtoMessage

from toolwire import _json, legacy
from toolwire._json import Object
from toolwire._untyped import as_object, copy_of, each, from_sdk, take
from toolwire.errors import ToolwireError, json_path, located, quoted
from toolwire.legacy._layout import keys_of
from toolwire.limits import check_tools
from toolwire.v1.config_pb2 import ModelConfig
from toolwire.v1.function_pb2 import FunctionDeclaration

__all__ = ["load", "load_config"]

_CONFIG_KEYS = {key.name for key in keys_of(ModelConfig.DESCRIPTOR)} | {"toolSearch"}
_SCHEMA_KEYS = ("inputSchema", "input_schema", "parameters")
_NOT_LEGACY_KEYS = {"inputSchema", "input_schema", "type", "defer_loading", "label"}
_WORDPRESS_PAGE_SIZES = (50, 100)  # The default and the largest.


def load(
    source: object, defer: bool | None = True, *, namespace: str = "", eager: Iterable[str] = (), partial: bool = False
) -> list[FunctionDeclaration]:
    """Return the functions of a listing, with their names, schemas and annotations as given.

    Args:
        source: JSON text, plain data or SDK objects: an MCP tools/list result, a WordPress abilities listing,
            an OpenAI or Anthropic tool list, legacy declarations or a ModelConfig; or a list of such pages.
        defer: Whether the functions load on demand. None keeps what the listing says.
        namespace: The namespace for every function that the listing gives none.
        eager: Functions that are never deferred, each as "name" or "namespace.name".
        partial: Accept a listing that says that it has more pages.

    Raises:
        ToolwireError: The listing is not one of these, is incomplete, has duplicates or lacks an `eager` name.
    """
    listing = _Listing(source, partial)
    if listing.provider_tools:
        kinds = ", ".join(quoted(tool.get("type")) for tool in listing.provider_tools)
        warnings.warn(f"left out tools that are not functions ({kinds}); load_config keeps them", stacklevel=2)
    return list(arrange(listing.config, defer, namespace, eager).function_declarations)


def load_config(
    source: object, defer: bool | None = True, *, namespace: str = "", eager: Iterable[str] = (), partial: bool = False
) -> ModelConfig:
    """Like `load`, but return a whole config.

    It also keeps namespace descriptions, the other settings of a ModelConfig, and a provider's own tools,
    which go in the custom option `tools`.
    """
    listing = _Listing(source, partial)
    config = arrange(listing.config, defer, namespace, eager)
    if listing.provider_tools:
        options = _json.parse(config.custom_options_json or "{}")
        options["tools"] = listing.provider_tools
        config.custom_options_json = _json.dump(options)
    return config


def check_distinct(tools: list[tuple[str, str]]) -> None:
    """Refuse a catalog in which a (namespace, name) occurs twice."""
    if len(set(tools)) < len(tools):
        twice = [quoted(qualified(*tool)) for tool, count in Counter(tools).items() if count > 1]
        more = f" and {len(twice) - 20} more" if len(twice) > 20 else ""
        raise ToolwireError(f"duplicate tools: {', '.join(twice[:20])}{more}; give each source its own namespace")


def qualified(namespace: str, name: str) -> str:
    return f"{namespace}.{name}" if namespace else name


def arrange(config: ModelConfig, defer: bool | None, namespace: str, eager: Iterable[str]) -> ModelConfig:
    """Give a config's functions their namespace and their flags, in place."""
    kept = {eager} if isinstance(eager, str) else set(eager)
    tools, unmatched = [], set(kept)
    for declaration in config.function_declarations:
        if namespace and not declaration.namespace:
            try:
                declaration.namespace = namespace
            except ValueError as error:
                raise located(error, "namespace") from None
        tool = declaration.namespace, declaration.name
        tools.append(tool)
        matches = kept and kept & {tool[1], qualified(*tool)}
        unmatched -= matches
        if matches or defer is False:
            declaration.ClearField("defer_loading")
        elif defer:
            declaration.defer_loading = True
    check_distinct(tools)
    if unmatched:
        raise ToolwireError(f"no such tool to keep eager: {', '.join(map(quoted, sorted(unmatched)))}")
    return config


class _Listing:
    """Gathers the tools of one source, whatever it wraps them in."""

    def __init__(self, source: object, partial: bool) -> None:
        self.config = ModelConfig()
        self.provider_tools: list[Object] = []
        self._more = ""  # How the last page shows that it is not the last.
        self._wordpress_pages_left: int | None = None
        self._add(copy_of(_plain(source)), "", 0)
        if self._more and not partial:
            raise ToolwireError(f"this is one page of a longer listing ({self._more}); give all its pages as a list")

    def _add(self, value: Any, namespace: str, depth: int) -> None:
        if depth > 8:
            raise ToolwireError("expected a tool, but the listing is nested too deeply", "$")
        if isinstance(value, list):
            check_tools(len(self.config.function_declarations) + len(value))
            if depth == 0 and len(value) in _WORDPRESS_PAGE_SIZES and _is_ability(value[0]):
                message = f"{len(value)} abilities are exactly one WordPress page; check X-WP-TotalPages for more"
                warnings.warn(message, stacklevel=4)
            each(value, lambda member: self._add(member, namespace, depth + 1))
        elif not isinstance(value, dict):
            raise ToolwireError(f"expected a tool or a listing of tools, got {quoted(value)}", "$")
        elif key := self._open(value):
            if value.get("type") == "namespace" or "server" in value:
                namespace = take(value, "server" if "server" in value else "name", str)
                if description := take(value, "description", str, ""):
                    self.config.tool_search.namespaces.add(name=namespace, description=description)
            try:
                self._add(value[key], namespace, depth + 1)
            except ToolwireError as error:
                raise located(error, key) from None
        elif "name" in value or "type" in value or "function" in value:
            self._add_tool(value, namespace)
        elif value.keys() & _CONFIG_KEYS or not (value or depth):
            self._add_config(legacy.from_json(ModelConfig, _json.encode(value)))
        elif "error" in value or value.keys() >= {"code", "message"}:
            raise ToolwireError(f"the server sent an error, not a listing: {quoted(value.get('error', value), 300)}")
        else:
            raise ToolwireError(f"expected a tool or a listing of tools, got the keys {quoted(list(value))}", "$")

    def _open(self, envelope: Object) -> str | None:
        """Return the key under which an envelope holds its tools, and note whether more pages follow."""
        if "name" in envelope and any(key in envelope for key in _SCHEMA_KEYS):
            return None
        if "tools" in envelope and envelope.get("type") != "mcp_toolset":
            has_next = envelope.get("nextCursor") or envelope.get("next_cursor")
            # One server's last page says nothing about another's.
            if has_next or not ("server" in envelope or "type" in envelope):
                self._more = "it has a nextCursor" if has_next else ""
            return "tools"
        if "body" in envelope and "headers" in envelope:  # WordPress's ?_envelope
            headers = envelope["headers"] if isinstance(envelope["headers"], dict) else {}
            total = next((str(value) for name, value in headers.items() if name.lower() == "x-wp-totalpages"), "")
            if self._wordpress_pages_left is None:
                self._wordpress_pages_left = int(total) if total.isdecimal() and len(total) < 10 else 1
            self._wordpress_pages_left -= 1
            self._more = f"X-WP-TotalPages is {total}" if self._wordpress_pages_left > 0 else ""
            return "body"
        return next((key for key in ("result", "functions") if key in envelope), None)

    def _add_config(self, config: ModelConfig) -> None:
        options = _json.parse(config.custom_options_json or "{}")
        if isinstance(options.get("tools"), list):
            self.provider_tools += each(options.pop("tools"), as_object, "customOptions", "tools")
        options = _json.parse(self.config.custom_options_json or "{}") | options
        self.config.MergeFrom(config)
        self.config.ClearField("custom_options_json")
        if options:
            self.config.custom_options_json = _json.dump(options)

    def _add_tool(self, tool: Object, namespace: str) -> None:
        kind = tool.get("type")
        if "function" in tool:
            try:
                self._add_function(take(tool, "function", dict), namespace)
            except ToolwireError as error:
                raise (error if error.path == "$.function" else located(error, "function")) from None
        elif kind in (None, "function") or (kind == "custom" and "input_schema" in tool):
            self._add_function(tool, namespace, _NOT_LEGACY_KEYS.isdisjoint(tool))
        elif not isinstance(kind, str):
            raise ToolwireError(f"expected a string, got {quoted(kind)}", "$.type")
        elif not kind.startswith("tool_search"):  # Requests get their search tool from the config.
            self.provider_tools.append(tool)

    def _add_function(self, tool: Object, namespace: str, is_legacy: bool = False) -> None:
        if tool.get("name") == "":
            raise ToolwireError("a tool needs a name", "$.name")
        if is_legacy:
            tool["description"] = take(tool, "description", str, "")
            declaration = legacy.from_json(FunctionDeclaration, _json.encode(tool))
            declaration.namespace = declaration.namespace or namespace
            self.config.function_declarations.append(declaration)
            return
        meta = tool.get("meta")
        self.config.function_declarations.add(
            name=take(tool, "name", str),
            description=take(tool, "description", str, ""),
            parameters_json=_object_text(tool, next((key for key in _SCHEMA_KEYS if key in tool), "parameters")),
            annotations_json=_object_text(meta if _is_ability(tool) else tool, "annotations"),
            defer_loading=take(tool, "defer_loading", bool, False) or None,
            namespace=namespace,
        )


def _is_ability(tool: object) -> bool:
    return isinstance(tool, dict) and isinstance(tool.get("meta"), dict) and "annotations" not in tool


def _object_text(holder: Any, key: str) -> str | None:
    value = holder.get(key)
    if value is None or (key == "annotations" and not value):
        return None
    if not isinstance(value, dict) and value != []:  # PHP writes an empty object as [].
        raise ToolwireError(f"expected an object, got {quoted(value)}", json_path(key))
    return _json.encode(value or {}).decode()


def _plain(source: Any, depth: int = 0) -> Any:
    """Replace the SDK objects and messages near the top of a source, where listings have them, by their JSON."""
    if isinstance(source, ProtoMessage):
        return legacy.to_array(source)
    if hasattr(source, "model_dump") or isinstance(source, _json.Text) or depth > 2:
        return from_sdk(source)
    if isinstance(source, dict):
        return {**source, "tools": _plain(source["tools"], depth + 1)} if "tools" in source else source
    return [_plain(member, depth + 1) for member in source] if isinstance(source, Iterable) else source
