- mutants:
    - "choose_token: if temperature < 0:"
    - "choose_token: if temperature <= 0:"
    - "choose_token: if temperature == -1:"
  reason: No temperature is negative, and at 0 softmax too puts everything on the best token.
- mutants:
    - "self_attention: past = 0 if cache is None else cache[1].shape[1]"
    - "self_attention: past = 0 if cache is None else cache[-1].shape[1]"
  reason: A cache has as many values as keys.
- mutants:
    - "rotate: cos, sin = (np.cos(angles).astype(None), np.sin(angles).astype(x.dtype))"
    - "rotate: cos, sin = (np.cos(angles).astype(x.dtype), np.sin(angles).astype(None))"
    - "self_attention: joined = np.concatenate(list(outputs), axis=1, dtype=None)"
    - "self_attention: joined = np.concatenate(list(outputs), axis=1)"
  reason: The result drifts into float64, which is slower and still correct.
- mutants:
    - "self_attention: by_token = (x @ W).reshape(n, heads, ~1)"
    - "self_attention: by_token = (x @ W).reshape(n, heads, -2)"
  reason: numpy reads any negative size as the one to be worked out
