"""Where a test's inputs come from: the course's secret if it is hidden, a public seed if not."""

import hashlib
from pathlib import Path

PUBLIC = "public"


def is_hidden(test_file: Path) -> bool:
    return "hidden" in test_file.name


def seed_for(secret: str, lab: str, test: str) -> int:
    """Hashed, so that one test's inputs say nothing of the secret or of another test's."""
    digest = hashlib.sha256("\0".join([secret, lab, test]).encode("utf-8", "surrogatepass"))
    return int.from_bytes(digest.digest()[:16])
