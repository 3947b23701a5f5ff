"""What a student does in a release: check, ask for hints, experiment, hand in and update."""
