"""Makes every source of chance in a worker repeatable, so that a score never depends on luck."""

import random
import sys
from typing import Any

import numpy as np


def tie_fresh_generators_to_the_global_one() -> None:
    """`random.Random()` and `default_rng()` would otherwise be seeded by the operating system."""
    seed = random.Random.seed

    def seed_repeatably(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed(self, random.getrandbits(64) if a is None else a, version)

    random.Random.seed = seed_repeatably  # type: ignore[method-assign]
    random.seed = random._inst.seed
    vars(np.random.bit_generator)["randbits"] = random.getrandbits


def seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


def global_generators_were_used(seed: int) -> bool:
    """Whether anything has drawn from them since they were given `seed`."""
    draws = random.random(), np.random.random()
    seed_global_generators(seed)
    return draws != (random.random(), np.random.random())
