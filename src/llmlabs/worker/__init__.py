"""What runs in the process that holds student code. It never sees a test, solution or secret."""
