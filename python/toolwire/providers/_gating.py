"""Decides how a model gets deferred tools."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto

from toolwire import requirements
from toolwire.errors import ToolwireError, UnsupportedError, located, quoted
from toolwire.legacy._writer import validated
from toolwire.v1 import model_pb2, search_pb2
from toolwire.v1.config_pb2 import ModelConfig
from toolwire.v1.model_pb2 import ModelMetadata, ModelRequirements

_SEARCH = ModelRequirements(
    required_options=[model_pb2.RequiredOption(name=model_pb2.MODEL_OPTION_TOOL_SEARCH, value_json="true")]
)


class Mode(Enum):
    EAGER = auto()  # Every tool is sent, and there is no search.
    HOSTED = auto()  # Native search, run by the provider.
    CLIENT = auto()  # Native search, run by the application.
    FUNCTION = auto()  # An ordinary search function, whose finds join the tool list.


NATIVE_MODES = (Mode.HOSTED, Mode.CLIENT)


def with_tool_search(model: str | ModelMetadata, can_search: Callable[[str, bool | None], bool]) -> ModelMetadata:
    """Return metadata that has the toolSearch option exactly if the model has native search on this API."""
    if not isinstance(model, str | ModelMetadata) or not (model if isinstance(model, str) else model.id):
        raise ToolwireError("expected a model id, or ModelMetadata that has one")
    metadata, stated = ModelMetadata(), None
    if isinstance(model, str):
        try:
            metadata.id = metadata.name = model
        except ValueError as error:
            raise located(error, "model") from None
    else:
        validated(model)
        metadata.CopyFrom(model)
        stated = not requirements.unmet(_SEARCH, model)
    native = can_search(metadata.id, stated)
    if native != bool(stated):
        option = metadata.supported_options.add(name=model_pb2.MODEL_OPTION_TOOL_SEARCH)
        if not native:
            option.supported_values.SetInParent()  # The last entry counts, and this one allows no value.
    return metadata


def choose_mode(
    model: ModelMetadata, config: ModelConfig, defers_functions: bool, defers_own_tools: bool, notes: list[str]
) -> tuple[bool, Mode]:
    """Return whether the model has native search, and the mode for this config."""
    search = config.tool_search
    if not requirements.unmet(_SEARCH, model):
        if search.execution == search_pb2.SEARCH_EXECUTION_CLIENT:
            return True, Mode.CLIENT if defers_functions else Mode.EAGER
        return True, Mode.HOSTED if defers_functions or defers_own_tools else Mode.EAGER
    required = requirements.derive("text_generation", [], config)
    if any(option.name == model_pb2.MODEL_OPTION_TOOL_SEARCH for option in required.required_options):
        raise UnsupportedError(
            f"{quoted(model.id)} has no native tool search on this API; set toolSearchOptions.fallback to "
            '"client" (search locally) or "eager" (send every tool)'
        )
    if defers_functions and search.fallback == search_pb2.SEARCH_FALLBACK_CLIENT:
        return False, Mode.FUNCTION
    if defers_functions:
        notes.append(f"{quoted(model.id)} has no native tool search, so every tool is sent eagerly")
    return False, Mode.EAGER
