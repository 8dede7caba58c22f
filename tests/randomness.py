"""Seeded random values, and random damage to them. TOOLWIRE_SEEDS runs more seeds than the quick default."""

import copy
import os

AWKWARD = [None, True, False, 0, -1, 1, 1.0, 2**63, 1e300, "", " ", "a", "0", "é\n\x1b", [], {}, [[]], [None], {"0": 1}]


def seeds(default):
    return range(int(os.environ.get("TOOLWIRE_SEEDS", default)))


def text(rng):
    return "".join(
        rng.choices(
            ['"', "\\", "/", "[", "}", ",", " ", "\n", "\0", "a", "Z", "-", "é", "订", "😀"], k=rng.randrange(6)
        )
    )


def json_value(rng, depth=3):
    kind = rng.randrange(6 if depth else 4)
    if kind == 4:
        return [json_value(rng, depth - 1) for _ in range(rng.randrange(3))]
    if kind == 5:
        return json_object(rng, depth - 1)
    return [text(rng), rng.randrange(-(2**70), 2**70), rng.uniform(-9, 9), rng.choice([None, True, 0, 2.0])][kind]


def json_object(rng, depth=2):
    return {text(rng): json_value(rng, depth) for _ in range(rng.randrange(1, 4))}


def mutated(rng, value):
    """Return a copy of JSON data with a few members removed, replaced, repeated or moved."""
    root = [copy.deepcopy(value)]
    for _ in range(rng.randint(1, 3)):
        places, pending = [], [root]
        for node in pending:
            for key in node if isinstance(node, dict) else range(len(node)):
                places.append((node, key))
                if isinstance(node[key], dict | list):
                    pending.append(node[key])
        (node, key), (other, other_key), action = rng.choice(places), rng.choice(places), rng.randrange(5)
        if action == 0 and node is not root:
            del node[key]
        elif action == 1 and node is not root and isinstance(node, list):
            node.insert(key, copy.deepcopy(node[key]))
        elif action == 2 and isinstance(node, dict) and isinstance(other_key, str):
            node[other_key] = copy.deepcopy(rng.choice([other[other_key], *AWKWARD]))
        else:
            node[key] = copy.deepcopy(other[other_key] if action == 3 else rng.choice(AWKWARD))
    return root[0]


def damaged(rng, data):
    """Return bytes with a piece cut out, overwritten or added."""
    start = rng.randrange(len(data) + 1)
    end = rng.choice([start, start + 1, start + rng.randrange(9), len(data)])
    return data[:start] + rng.choice([b"", rng.randbytes(1), rng.randbytes(3), b'"', b"\\", b"[", b"\0"]) + data[end:]
