"""A quick, seeded and unguided run of what tools/fuzz_checkpoints.py does at length."""

import random

from fuzzing import exercise, seeds

EDGES = [b"\0", b"\xff", b"\x7f", b"\xff" * 4, b"\xff\xff\xff\x7f", b"\xff" * 8, bytes(8)]


def mutated(rng, inputs):
    data = bytearray(rng.choice(inputs))
    for _ in range(rng.choice((1, 1, 2, 4))):
        at, donor = rng.randrange(1, len(data) + 1), rng.choice(inputs)
        start = rng.randrange(len(donor))
        patch = rng.choice((rng.randbytes(1), rng.choice(EDGES), donor[start : start + 30], b""))
        data[at : at + rng.choice((len(patch), len(patch), 0, 1))] = patch
    return bytes(data)


def test_damaged_files_are_refused_or_harmless(tmp_path):
    rng, inputs = random.Random(0), seeds()
    assert sum(exercise(data, tmp_path / "a") for data in inputs) > len(inputs) * 3 // 4
    loaded = sum(exercise(mutated(rng, inputs), tmp_path / "a") for _ in range(5000))
    assert 250 < loaded < 4000
