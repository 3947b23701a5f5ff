- mutants: ["softmax: if temperature <= 0:"]
  reason: The contract has no negative temperature.
- mutants: ["softmax: return {token: float(token is best) for token in logits}"]
  reason: "`best` is one of the dict's own key objects."
- mutants:
    - "top_k_filter: if k == 0:"
    - "top_k_filter: if k < 0:"
    - "top_k_filter: if k <= -1:"
    - "top_k_filter: raise ValueError(None)"
  reason: They differ only for k below 1, which is outside the contract and earns advice, not points.
- mutants: ["top_p_filter: if mass > p:"]
  reason: It differs only when a floating-point sum lands exactly on p, where either answer is accepted.
- mutants:
    - "greedy_with_penalty: times_chosen = dict.fromkeys(logits, 1)"
    - "greedy_with_penalty: times_chosen = dict.fromkeys(logits, -1)"
  reason: Every score moves by the same amount, so the same token wins.
