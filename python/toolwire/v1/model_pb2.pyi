from toolwire.v1 import legacy_pb2 as _legacy_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Capability(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CAPABILITY_UNSPECIFIED: _ClassVar[Capability]
    CAPABILITY_TEXT_GENERATION: _ClassVar[Capability]
    CAPABILITY_IMAGE_GENERATION: _ClassVar[Capability]
    CAPABILITY_TEXT_TO_SPEECH_CONVERSION: _ClassVar[Capability]
    CAPABILITY_SPEECH_GENERATION: _ClassVar[Capability]
    CAPABILITY_MUSIC_GENERATION: _ClassVar[Capability]
    CAPABILITY_VIDEO_GENERATION: _ClassVar[Capability]
    CAPABILITY_EMBEDDING_GENERATION: _ClassVar[Capability]
    CAPABILITY_CHAT_HISTORY: _ClassVar[Capability]

class ModelOption(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MODEL_OPTION_UNSPECIFIED: _ClassVar[ModelOption]
    MODEL_OPTION_INPUT_MODALITIES: _ClassVar[ModelOption]
    MODEL_OPTION_OUTPUT_MODALITIES: _ClassVar[ModelOption]
    MODEL_OPTION_SYSTEM_INSTRUCTION: _ClassVar[ModelOption]
    MODEL_OPTION_CANDIDATE_COUNT: _ClassVar[ModelOption]
    MODEL_OPTION_MAX_TOKENS: _ClassVar[ModelOption]
    MODEL_OPTION_TEMPERATURE: _ClassVar[ModelOption]
    MODEL_OPTION_TOP_P: _ClassVar[ModelOption]
    MODEL_OPTION_TOP_K: _ClassVar[ModelOption]
    MODEL_OPTION_STOP_SEQUENCES: _ClassVar[ModelOption]
    MODEL_OPTION_PRESENCE_PENALTY: _ClassVar[ModelOption]
    MODEL_OPTION_FREQUENCY_PENALTY: _ClassVar[ModelOption]
    MODEL_OPTION_LOGPROBS: _ClassVar[ModelOption]
    MODEL_OPTION_TOP_LOGPROBS: _ClassVar[ModelOption]
    MODEL_OPTION_FUNCTION_DECLARATIONS: _ClassVar[ModelOption]
    MODEL_OPTION_TOOL_SEARCH: _ClassVar[ModelOption]
    MODEL_OPTION_WEB_SEARCH: _ClassVar[ModelOption]
    MODEL_OPTION_OUTPUT_FILE_TYPE: _ClassVar[ModelOption]
    MODEL_OPTION_OUTPUT_MIME_TYPE: _ClassVar[ModelOption]
    MODEL_OPTION_OUTPUT_SCHEMA: _ClassVar[ModelOption]
    MODEL_OPTION_OUTPUT_MEDIA_ORIENTATION: _ClassVar[ModelOption]
    MODEL_OPTION_OUTPUT_MEDIA_ASPECT_RATIO: _ClassVar[ModelOption]
    MODEL_OPTION_OUTPUT_SPEECH_VOICE: _ClassVar[ModelOption]
    MODEL_OPTION_DIMENSIONS: _ClassVar[ModelOption]
    MODEL_OPTION_CUSTOM_OPTIONS: _ClassVar[ModelOption]

class ProviderType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PROVIDER_TYPE_UNSPECIFIED: _ClassVar[ProviderType]
    PROVIDER_TYPE_CLOUD: _ClassVar[ProviderType]
    PROVIDER_TYPE_SERVER: _ClassVar[ProviderType]
    PROVIDER_TYPE_CLIENT: _ClassVar[ProviderType]

class AuthenticationMethod(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    AUTHENTICATION_METHOD_UNSPECIFIED: _ClassVar[AuthenticationMethod]
    AUTHENTICATION_METHOD_API_KEY: _ClassVar[AuthenticationMethod]
CAPABILITY_UNSPECIFIED: Capability
CAPABILITY_TEXT_GENERATION: Capability
CAPABILITY_IMAGE_GENERATION: Capability
CAPABILITY_TEXT_TO_SPEECH_CONVERSION: Capability
CAPABILITY_SPEECH_GENERATION: Capability
CAPABILITY_MUSIC_GENERATION: Capability
CAPABILITY_VIDEO_GENERATION: Capability
CAPABILITY_EMBEDDING_GENERATION: Capability
CAPABILITY_CHAT_HISTORY: Capability
MODEL_OPTION_UNSPECIFIED: ModelOption
MODEL_OPTION_INPUT_MODALITIES: ModelOption
MODEL_OPTION_OUTPUT_MODALITIES: ModelOption
MODEL_OPTION_SYSTEM_INSTRUCTION: ModelOption
MODEL_OPTION_CANDIDATE_COUNT: ModelOption
MODEL_OPTION_MAX_TOKENS: ModelOption
MODEL_OPTION_TEMPERATURE: ModelOption
MODEL_OPTION_TOP_P: ModelOption
MODEL_OPTION_TOP_K: ModelOption
MODEL_OPTION_STOP_SEQUENCES: ModelOption
MODEL_OPTION_PRESENCE_PENALTY: ModelOption
MODEL_OPTION_FREQUENCY_PENALTY: ModelOption
MODEL_OPTION_LOGPROBS: ModelOption
MODEL_OPTION_TOP_LOGPROBS: ModelOption
MODEL_OPTION_FUNCTION_DECLARATIONS: ModelOption
MODEL_OPTION_TOOL_SEARCH: ModelOption
MODEL_OPTION_WEB_SEARCH: ModelOption
MODEL_OPTION_OUTPUT_FILE_TYPE: ModelOption
MODEL_OPTION_OUTPUT_MIME_TYPE: ModelOption
MODEL_OPTION_OUTPUT_SCHEMA: ModelOption
MODEL_OPTION_OUTPUT_MEDIA_ORIENTATION: ModelOption
MODEL_OPTION_OUTPUT_MEDIA_ASPECT_RATIO: ModelOption
MODEL_OPTION_OUTPUT_SPEECH_VOICE: ModelOption
MODEL_OPTION_DIMENSIONS: ModelOption
MODEL_OPTION_CUSTOM_OPTIONS: ModelOption
PROVIDER_TYPE_UNSPECIFIED: ProviderType
PROVIDER_TYPE_CLOUD: ProviderType
PROVIDER_TYPE_SERVER: ProviderType
PROVIDER_TYPE_CLIENT: ProviderType
AUTHENTICATION_METHOD_UNSPECIFIED: AuthenticationMethod
AUTHENTICATION_METHOD_API_KEY: AuthenticationMethod

class ModelMetadata(_message.Message):
    __slots__ = ("id", "name", "supported_capabilities", "supported_options", "legacy_extras")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SUPPORTED_CAPABILITIES_FIELD_NUMBER: _ClassVar[int]
    SUPPORTED_OPTIONS_FIELD_NUMBER: _ClassVar[int]
    LEGACY_EXTRAS_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    supported_capabilities: _containers.RepeatedScalarFieldContainer[Capability]
    supported_options: _containers.RepeatedCompositeFieldContainer[SupportedOption]
    legacy_extras: _legacy_pb2.LegacyExtras
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., supported_capabilities: _Optional[_Iterable[_Union[Capability, str]]] = ..., supported_options: _Optional[_Iterable[_Union[SupportedOption, _Mapping]]] = ..., legacy_extras: _Optional[_Union[_legacy_pb2.LegacyExtras, _Mapping]] = ...) -> None: ...

class SupportedOption(_message.Message):
    __slots__ = ("name", "supported_values", "legacy_extras")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SUPPORTED_VALUES_FIELD_NUMBER: _ClassVar[int]
    LEGACY_EXTRAS_FIELD_NUMBER: _ClassVar[int]
    name: ModelOption
    supported_values: SupportedValues
    legacy_extras: _legacy_pb2.LegacyExtras
    def __init__(self, name: _Optional[_Union[ModelOption, str]] = ..., supported_values: _Optional[_Union[SupportedValues, _Mapping]] = ..., legacy_extras: _Optional[_Union[_legacy_pb2.LegacyExtras, _Mapping]] = ...) -> None: ...

class SupportedValues(_message.Message):
    __slots__ = ("values_json",)
    VALUES_JSON_FIELD_NUMBER: _ClassVar[int]
    values_json: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, values_json: _Optional[_Iterable[str]] = ...) -> None: ...

class ModelRequirements(_message.Message):
    __slots__ = ("required_capabilities", "required_options", "legacy_extras")
    REQUIRED_CAPABILITIES_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_OPTIONS_FIELD_NUMBER: _ClassVar[int]
    LEGACY_EXTRAS_FIELD_NUMBER: _ClassVar[int]
    required_capabilities: _containers.RepeatedScalarFieldContainer[Capability]
    required_options: _containers.RepeatedCompositeFieldContainer[RequiredOption]
    legacy_extras: _legacy_pb2.LegacyExtras
    def __init__(self, required_capabilities: _Optional[_Iterable[_Union[Capability, str]]] = ..., required_options: _Optional[_Iterable[_Union[RequiredOption, _Mapping]]] = ..., legacy_extras: _Optional[_Union[_legacy_pb2.LegacyExtras, _Mapping]] = ...) -> None: ...

class RequiredOption(_message.Message):
    __slots__ = ("name", "value_json", "legacy_extras")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_JSON_FIELD_NUMBER: _ClassVar[int]
    LEGACY_EXTRAS_FIELD_NUMBER: _ClassVar[int]
    name: ModelOption
    value_json: str
    legacy_extras: _legacy_pb2.LegacyExtras
    def __init__(self, name: _Optional[_Union[ModelOption, str]] = ..., value_json: _Optional[str] = ..., legacy_extras: _Optional[_Union[_legacy_pb2.LegacyExtras, _Mapping]] = ...) -> None: ...

class ProviderMetadata(_message.Message):
    __slots__ = ("id", "name", "description", "type", "credentials_url", "authentication_method", "logo_path", "legacy_extras")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    CREDENTIALS_URL_FIELD_NUMBER: _ClassVar[int]
    AUTHENTICATION_METHOD_FIELD_NUMBER: _ClassVar[int]
    LOGO_PATH_FIELD_NUMBER: _ClassVar[int]
    LEGACY_EXTRAS_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    description: str
    type: ProviderType
    credentials_url: str
    authentication_method: AuthenticationMethod
    logo_path: str
    legacy_extras: _legacy_pb2.LegacyExtras
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., description: _Optional[str] = ..., type: _Optional[_Union[ProviderType, str]] = ..., credentials_url: _Optional[str] = ..., authentication_method: _Optional[_Union[AuthenticationMethod, str]] = ..., logo_path: _Optional[str] = ..., legacy_extras: _Optional[_Union[_legacy_pb2.LegacyExtras, _Mapping]] = ...) -> None: ...

class ProviderModelsMetadata(_message.Message):
    __slots__ = ("provider", "models", "legacy_extras")
    PROVIDER_FIELD_NUMBER: _ClassVar[int]
    MODELS_FIELD_NUMBER: _ClassVar[int]
    LEGACY_EXTRAS_FIELD_NUMBER: _ClassVar[int]
    provider: ProviderMetadata
    models: _containers.RepeatedCompositeFieldContainer[ModelMetadata]
    legacy_extras: _legacy_pb2.LegacyExtras
    def __init__(self, provider: _Optional[_Union[ProviderMetadata, _Mapping]] = ..., models: _Optional[_Iterable[_Union[ModelMetadata, _Mapping]]] = ..., legacy_extras: _Optional[_Union[_legacy_pb2.LegacyExtras, _Mapping]] = ...) -> None: ...
