import random

from llmlabs import in_worker


@in_worker
def global_draw(bits: int) -> int:
    """The next draw of the `random` module's own generator, where the student's code runs."""
    return random.getrandbits(bits)
