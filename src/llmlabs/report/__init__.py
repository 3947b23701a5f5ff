"""Pages that open from disk: one for the class, and one for each student."""
