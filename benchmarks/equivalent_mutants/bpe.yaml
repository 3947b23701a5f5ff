- mutants:
    - "train_bpe: if not verbose:"
    - "train_bpe: print(None)"
    - |-
      train_bpe: print(f"{'XX + XX'.join(best)} occurs {occurrences[best]} times")
  reason: What training prints is not graded.
- mutants: ["train_bpe: continue"]
  reason: The vocab stays as it is, so every remaining round skips as well.
