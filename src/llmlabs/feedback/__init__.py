"""Renderers of a Result. `outline` decides what is said; the others decide only how it looks."""
