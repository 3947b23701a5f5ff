"""A generated class, on which to show and measure the whole cycle."""
