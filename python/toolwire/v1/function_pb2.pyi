from toolwire.v1 import legacy_pb2 as _legacy_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class FunctionDeclaration(_message.Message):
    __slots__ = ("name", "description", "parameters_json", "annotations_json", "defer_loading", "namespace", "legacy_extras")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_JSON_FIELD_NUMBER: _ClassVar[int]
    ANNOTATIONS_JSON_FIELD_NUMBER: _ClassVar[int]
    DEFER_LOADING_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    LEGACY_EXTRAS_FIELD_NUMBER: _ClassVar[int]
    name: str
    description: str
    parameters_json: str
    annotations_json: str
    defer_loading: bool
    namespace: str
    legacy_extras: _legacy_pb2.LegacyExtras
    def __init__(self, name: _Optional[str] = ..., description: _Optional[str] = ..., parameters_json: _Optional[str] = ..., annotations_json: _Optional[str] = ..., defer_loading: bool = ..., namespace: _Optional[str] = ..., legacy_extras: _Optional[_Union[_legacy_pb2.LegacyExtras, _Mapping]] = ...) -> None: ...

class FunctionCall(_message.Message):
    __slots__ = ("id", "name", "args_json", "malformed_args", "namespace", "legacy_extras")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    ARGS_JSON_FIELD_NUMBER: _ClassVar[int]
    MALFORMED_ARGS_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    LEGACY_EXTRAS_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    args_json: str
    malformed_args: str
    namespace: str
    legacy_extras: _legacy_pb2.LegacyExtras
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., args_json: _Optional[str] = ..., malformed_args: _Optional[str] = ..., namespace: _Optional[str] = ..., legacy_extras: _Optional[_Union[_legacy_pb2.LegacyExtras, _Mapping]] = ...) -> None: ...

class FunctionResponse(_message.Message):
    __slots__ = ("id", "name", "response_json", "legacy_extras")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_JSON_FIELD_NUMBER: _ClassVar[int]
    LEGACY_EXTRAS_FIELD_NUMBER: _ClassVar[int]
    id: str
    name: str
    response_json: str
    legacy_extras: _legacy_pb2.LegacyExtras
    def __init__(self, id: _Optional[str] = ..., name: _Optional[str] = ..., response_json: _Optional[str] = ..., legacy_extras: _Optional[_Union[_legacy_pb2.LegacyExtras, _Mapping]] = ...) -> None: ...
