"""The gradebook: who handed in what and when, how it was graded, and what that counts for."""
