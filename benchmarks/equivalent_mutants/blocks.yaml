- mutants: ["layer_parameters: return attending + feeding_forward + 2 ** 2 * width"]
  reason: 2 ** 2 is 2 * 2.
- mutants: ["learned_positions: raise ValueError(None)"]
  reason: The contract names the exception, and not its message.
