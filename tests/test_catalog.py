import json

import mcp.types
import pytest

from toolwire import FunctionDeclaration, ModelConfig, ToolwireError, catalog, legacy

SCHEMA = {"type": "object", "properties": {"z": {"type": "integer", "default": None}, "a": {"type": "string"}}}
NAMED = {"name": "shop/get.order", "description": "Gets an order."}
MCP_TOOL, FUNCTION = NAMED | {"inputSchema": SCHEMA}, NAMED | {"parameters": SCHEMA}
ABILITY = NAMED | {
    "label": "Get",
    "input_schema": SCHEMA,
    "output_schema": [],
    "meta": {"show_in_rest": True},
    "_links": {},
}
EXPECTED = legacy.from_array(FunctionDeclaration, FUNCTION | {"deferLoading": True})


def page(*names, cursor=None):
    return {"tools": [{"name": name, "inputSchema": {}} for name in names], "nextCursor": cursor}


def wordpress_page(name, pages):
    return {"body": [ABILITY | {"name": name}], "status": 200, "headers": {"X-WP-TotalPages": pages}}


def names(declarations):
    return [(declaration.namespace, declaration.name, declaration.defer_loading) for declaration in declarations]


@pytest.mark.parametrize(
    "source",
    [
        [MCP_TOOL],
        {"tools": [MCP_TOOL]},
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP_TOOL]}},
        [ABILITY],
        wordpress_page(NAMED["name"], 1),
        [{"type": "function", "function": FUNCTION}],
        [{"type": "function", "strict": False, **FUNCTION}, {"type": "tool_search"}],
        {"model": "m", "tools": [NAMED | {"input_schema": SCHEMA, "cache_control": {}}]},
        [NAMED | {"type": "custom", "input_schema": SCHEMA}],
        [FUNCTION],
        FUNCTION,
        {"functionDeclarations": [MCP_TOOL]},
        [NAMED | {"inputSchema": None, "parametersJsonSchema": SCHEMA}],
        {"temperature": 1, "functionDeclarations": [FUNCTION]},
    ],
)
def test_every_listing_gives_the_same_declaration(source):
    saved = json.dumps(source, indent=2).replace("\n", "\r\n")
    for form in (source, saved, saved.encode("utf-8-sig"), saved.encode("utf-16")):
        assert catalog.load(form) == [EXPECTED]


def test_sdk_objects_and_messages_are_read():
    result = mcp.types.ListToolsResult.model_validate({"tools": [MCP_TOOL]})
    config = ModelConfig(function_declarations=[EXPECTED])
    for source in (result, result.tools, [result], {"tools": result.tools}, config, config.function_declarations):
        assert catalog.load(source) == [EXPECTED]


def test_a_path_or_an_open_file_is_read(tmp_path):
    (tmp_path / "tools").write_text(json.dumps([MCP_TOOL]))
    with open(tmp_path / "tools") as file:
        assert catalog.load(tmp_path / "tools") == catalog.load(file) == [EXPECTED]


def test_a_namespace_and_a_flag_are_read_beside_any_other_key():
    assert names(catalog.load([{"name": "a", "label": "A", "namespace": "n", "deferLoading": True}], None)) == [
        ("n", "a", True)
    ]


@pytest.mark.parametrize("options", [{"eager": None}, {"namespace": 3}, {"namespace": "\ud800"}])
def test_bad_options_are_refused(options):
    with pytest.raises(ToolwireError):
        catalog.load([MCP_TOOL], **options)


def test_annotations_are_kept_and_schemas_are_not_repaired():
    hints = {"readonly": True, "idempotent": None}
    ability, tool = catalog.load(
        [
            ABILITY | {"input_schema": [], "meta": {"annotations": hints}},
            {"name": "b", "description": None, "inputSchema": {"properties": []}, "annotations": hints},
        ]
    )
    assert json.loads(ability.annotations_json) == json.loads(tool.annotations_json) == hints
    assert (ability.parameters_json, tool.parameters_json) == ("{}", '{"properties":[]}')


def test_named_tools_stay_eager():
    loaded = catalog.load(page("a", "b", "c"), namespace="n", eager=["a", "n.c"])
    assert names(loaded) == [("n", "a", False), ("n", "b", True), ("n", "c", False)]
    with pytest.raises(ToolwireError, match='no such tool to keep eager: "x"'):
        catalog.load(page("a"), eager="x")


@pytest.mark.parametrize(("defer", "flags"), [(True, [True, True]), (False, [False, False]), (None, [True, False])])
def test_defer_overrides_the_listing_unless_it_is_none(defer, flags):
    listing = [{"name": "a", "input_schema": {}, "defer_loading": True}, {"name": "b"}]
    assert [declaration.defer_loading for declaration in catalog.load(listing, defer)] == flags


def test_duplicates_are_named_but_namespaces_keep_them_apart():
    with pytest.raises(ToolwireError, match='duplicate tools: "a", "b";'):
        catalog.load([page("a", "b", "c"), page("b", "a")])
    servers = [{"server": "x", "description": "Ex.", **page("a")}, {"type": "namespace", "name": "y", **page("a")}]
    config = catalog.load_config(servers)
    assert names(config.function_declarations) == [("x", "a", True), ("y", "a", True)]
    assert legacy.to_array(config)["toolSearchOptions"] == {"namespaces": [{"name": "x", "description": "Ex."}]}


@pytest.mark.parametrize(
    "source",
    [
        page("a", cursor="2"),
        {"result": page("a", cursor="2")},
        mcp.types.ListToolsResult.model_validate(page("a", cursor="2")),
        [page(cursor="2"), page("a", cursor="3")],
        [{"server": "x", **page("a", cursor="2")}, {"server": "y", **page()}],
        wordpress_page("a", "2"),
        [wordpress_page("a", 3), page()],
        [{"server": "x", **page("a", cursor="2")}, page()],
    ],
)
def test_one_page_is_not_taken_for_the_whole(source):
    with pytest.raises(ToolwireError, match="one page of a longer listing"):
        catalog.load(source)
    assert [declaration.name for declaration in catalog.load(source, partial=True)] == ["a"]


def test_all_the_pages_are_the_whole():
    listed = [page("a", cursor="2"), page("b")]
    by_server = [{"server": "x", **one} for one in listed]
    for pages in (listed, by_server, map(json.dumps, listed), [wordpress_page("a", 2), wordpress_page("b", 2)]):
        assert [declaration.name for declaration in catalog.load(pages)] == ["a", "b"]


def test_a_bare_wordpress_listing_of_exactly_one_page_is_called_out():
    with pytest.warns(UserWarning, match="X-WP-TotalPages"):
        assert len(catalog.load([ABILITY | {"name": f"a/b{n}"} for n in range(50)])) == 50


def test_a_providers_own_tools_are_kept_by_load_config_and_called_out_by_load():
    listing = [{"type": "mcp", "server_label": "x"}, FUNCTION]
    config = catalog.load_config(listing)
    assert legacy.to_array(config)["customOptions"] == {"tools": listing[:1]}
    assert catalog.load_config(config) == config
    with pytest.warns(UserWarning, match='"mcp"'):
        assert catalog.load(listing) == [EXPECTED]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"jsonrpc": "2.0", "error": {"message": "Method not found"}}, "sent an error.*Method not found"),
        ({"code": "rest_forbidden", "message": "Sorry"}, "sent an error.*Sorry"),
        ({"items": []}, r'got the keys \["items"\]'),
        ("tools.json", "looks like a file name"),
        ({"type": "object", "properties": {}}, "got the keys"),
        ({"functionDeclarations": [FUNCTION], "tools": []}, "not both"),
        ([{"temperature": 1}, {"temperature": 0}], r"^\$\[1\]\.temperature: an earlier config"),
        ({"tools": [MCP_TOOL, {"inputSchema": {}}]}, r"^\$\.tools\[1\]"),
        ([{"name": "a", "inputSchema": "{}"}], r"^\$\[0\]\.inputSchema: expected an object"),
        ([{"function": {"name": ""}}], r"^\$\[0\]\.function\.name"),
        ([5], r"^\$\[0\]: expected a tool"),
    ],
)
def test_anything_else_is_refused_with_its_cause(source, message):
    with pytest.raises(ToolwireError, match=message):
        catalog.load(source)
