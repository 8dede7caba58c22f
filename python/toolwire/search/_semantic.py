"""Cosine similarity over a caller's embeddings, fused with the lexical score."""

from __future__ import annotations

import math
import sys
from array import array
from collections.abc import Callable, Iterable, Sequence
from operator import mul

from toolwire.errors import ToolwireError
from toolwire.search._lexical import Scores
from toolwire.search._terms import spaced
from toolwire.v1.function_pb2 import FunctionDeclaration

Embed = Callable[[list[str]], Iterable[Iterable[float]]]

_EMBEDDING_WEIGHT = 0.7
_UNIT = 2**15  # The length of a vector in fixed point, so that a dot product fits 32 bits.
_ZERO = 2**31  # Added to each 32-bit lane, so that a negative value never borrows from its neighbour.


class SemanticIndex:
    """Holds each dimension as one big integer with a 32-bit lane for each tool.

    One multiplication then serves the whole catalog at C speed, without numpy, in 4 bytes a value.
    """

    def __init__(self, tools: Sequence[FunctionDeclaration], embed: Embed) -> None:
        self._embed = embed
        self._size = len(tools)
        texts = [f"{spaced(f'{tool.namespace} {tool.name}')}: {tool.description}" for tool in tools]
        vectors = self._vectors(texts)
        self._zeros = _packed([0] * self._size)
        self._dimensions = [_packed(values) - self._zeros for values in zip(*vectors, strict=True)]

    def fused(self, query: str, lexical: Scores) -> Scores:
        """Return a score for each tool that matches the query's words or leans towards its meaning."""
        [vector] = self._vectors([query.encode(errors="replace").decode()], len(self._dimensions))
        lanes = sum(map(mul, vector, self._dimensions), self._zeros)
        similarities = array("I", lanes.to_bytes(4 * self._size, sys.byteorder))
        # Models differ in the range of their cosines, and BM25 has none, so both are scaled to this query's best.
        lowest = min(similarities)
        semantic_scale = _EMBEDDING_WEIGHT / (max(similarities) - lowest or 1)
        lexical_scale = (1 - _EMBEDDING_WEIGHT) / max(lexical.values(), default=1)
        return {
            position: semantic_scale * (similarity - lowest) + lexical_scale * lexical.get(position, 0)
            for position, similarity in enumerate(similarities)
            if similarity > _ZERO or position in lexical
        }

    def _vectors(self, texts: list[str], dimensions: int | None = None) -> list[array[int]]:
        count = len(texts)
        answer = self._embed(texts)
        if not isinstance(answer, Iterable):
            raise ToolwireError(f"embed must return a vector for each text, got {type(answer).__name__}")
        vectors = [_fixed_point(vector) for vector in answer]
        if len(vectors) != count:
            raise ToolwireError(f"embed returned {len(vectors)} vectors for {count} texts")
        dimensions = dimensions or len(vectors[0])
        for vector in vectors:
            if len(vector) != dimensions:
                raise ToolwireError(f"embed returned vectors of different lengths: {dimensions} and {len(vector)}")
        return vectors


def _fixed_point(vector: Iterable[float]) -> array[int]:
    try:
        values = array("d", list(vector))
    except (TypeError, OverflowError):
        raise ToolwireError("embed must return vectors that are flat sequences of numbers") from None
    length = math.hypot(*values)
    if not values or not math.isfinite(length):
        raise ToolwireError("embed returned a vector that is empty or holds NaN or infinity")
    length = length or 1
    return array("i", [round(value / length * _UNIT) for value in values])


def _packed(values: Iterable[int]) -> int:
    return int.from_bytes(array("I", [_ZERO + value for value in values]), sys.byteorder)
