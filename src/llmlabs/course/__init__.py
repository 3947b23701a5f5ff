"""A course folder: its settings, its labs and their texts. Nothing here runs a lab's code."""
