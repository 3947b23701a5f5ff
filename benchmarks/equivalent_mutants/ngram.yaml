- mutants:
    - "next_token: chances = [(count * followers[commonest]) ** (1 / temperature) for count in followers.values()]"
    - "next_token: chances = [(count << followers[commonest]) ** (1 / temperature) for count in followers.values()]"
  reason: >-
    Every weight is scaled by one factor, so the probabilities are the same. They overflow at
    extreme values, as the plain formula does, which is advice and carries no points.
- mutants: ["generate: continue"]
  reason: The prefix stays unknown, so every remaining round adds nothing.
- mutants: ["generate: context = written[max(len(written) - (n - 1), -1):]"]
  reason: It differs only for a text shorter than n-1, where both prefixes are too short to be known.
