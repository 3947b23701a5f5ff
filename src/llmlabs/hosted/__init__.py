"""What runs on another system, inside a bundle that `export` has made for it."""
