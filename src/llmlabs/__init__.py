"""Auto-graded labs with feedback that names the mistake.

The names exported here are all that a lab's graders import; docs/authors.md explains them.
"""

from llmlabs.course.declare import in_worker, mistake, steps
from llmlabs.text import Text

__version__ = "1.0.0"
__all__ = ["Text", "in_worker", "mistake", "steps"]
