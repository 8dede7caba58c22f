from toolwire.v1 import legacy_pb2 as _legacy_pb2
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class FileType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FILE_TYPE_UNSPECIFIED: _ClassVar[FileType]
    FILE_TYPE_INLINE: _ClassVar[FileType]
    FILE_TYPE_REMOTE: _ClassVar[FileType]
FILE_TYPE_UNSPECIFIED: FileType
FILE_TYPE_INLINE: FileType
FILE_TYPE_REMOTE: FileType

class File(_message.Message):
    __slots__ = ("mime_type", "url", "data", "legacy_extras")
    MIME_TYPE_FIELD_NUMBER: _ClassVar[int]
    URL_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    LEGACY_EXTRAS_FIELD_NUMBER: _ClassVar[int]
    mime_type: str
    url: str
    data: bytes
    legacy_extras: _legacy_pb2.LegacyExtras
    def __init__(self, mime_type: _Optional[str] = ..., url: _Optional[str] = ..., data: _Optional[bytes] = ..., legacy_extras: _Optional[_Union[_legacy_pb2.LegacyExtras, _Mapping]] = ...) -> None: ...
