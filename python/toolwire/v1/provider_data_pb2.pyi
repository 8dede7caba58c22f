from google.protobuf import any_pb2 as _any_pb2
from toolwire.v1 import legacy_pb2 as _legacy_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ProviderData(_message.Message):
    __slots__ = ("provider_id", "payload", "api", "legacy_extras")
    PROVIDER_ID_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    API_FIELD_NUMBER: _ClassVar[int]
    LEGACY_EXTRAS_FIELD_NUMBER: _ClassVar[int]
    provider_id: str
    payload: _any_pb2.Any
    api: str
    legacy_extras: _legacy_pb2.LegacyExtras
    def __init__(self, provider_id: _Optional[str] = ..., payload: _Optional[_Union[_any_pb2.Any, _Mapping]] = ..., api: _Optional[str] = ..., legacy_extras: _Optional[_Union[_legacy_pb2.LegacyExtras, _Mapping]] = ...) -> None: ...

class JsonPayload(_message.Message):
    __slots__ = ("data_json",)
    DATA_JSON_FIELD_NUMBER: _ClassVar[int]
    data_json: str
    def __init__(self, data_json: _Optional[str] = ...) -> None: ...
