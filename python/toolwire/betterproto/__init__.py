"""The messages as betterproto2 dataclasses. The rest of toolwire takes them through `to_main` and `from_main`."""

from importlib.util import find_spec

if find_spec("betterproto2") is None:
    raise ModuleNotFoundError(
        "toolwire.betterproto needs betterproto2: install toolwire with its extra, toolwire[betterproto]",
        name="betterproto2",
    )

from toolwire.betterproto._convert import from_main as from_main
from toolwire.betterproto._convert import parse as parse
from toolwire.betterproto._convert import to_main as to_main
from toolwire.betterproto._generated.google.protobuf import Any as Any
from toolwire.betterproto._generated.toolwire.v1 import *  # noqa: F403
