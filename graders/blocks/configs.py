"""Model configurations for the tests and the probes."""


def small_config(**changes: int) -> dict[str, int]:
    """A model with none of the optional parts, but for the `changes`."""
    sizes = {"vocab": 50, "positions": 7, "segments": 0, "embedding": 6, "width": 6, "hidden": 11}
    options = {"layers": 3, "shared": False, "outer_norm": False, "pooler": False}
    return sizes | options | changes
