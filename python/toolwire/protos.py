"""Where the .proto files are, for generating code from them or importing them into your own."""

from pathlib import Path

__all__ = ["include_path"]


def include_path() -> Path:
    """Return the directory that holds toolwire/v1/*.proto: the argument for protoc's -I."""
    package = Path(__file__).resolve().parent
    in_wheel = package / "proto"
    # An editable install runs from the checkout, where the files are beside python/.
    return in_wheel if in_wheel.is_dir() else package.parents[1] / "proto"
