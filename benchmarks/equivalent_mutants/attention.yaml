- mutants:
    - "attention: similarity = Q @ np.swapaxes(K, +1, -2) / np.sqrt(np.shape(K)[-1])"
    - "attention: similarity = Q @ np.swapaxes(K, 1, -2) / np.sqrt(np.shape(K)[-1])"
    - "attention: similarity = Q @ np.swapaxes(K, -1, not 2) / np.sqrt(np.shape(K)[-1])"
    - "attention: similarity = Q @ np.swapaxes(K, -1, -2) / np.sqrt(np.shape(K)[+1])"
    - "attention: similarity = Q @ np.swapaxes(K, -1, -2) / np.sqrt(np.shape(K)[1])"
  reason: K has two dimensions, so axis 1 is axis -1, and axis 0 (`not 2`) is axis -2.
- mutants:
    - "multi_head_attention: heads = [attention(q, k, v, mask)[0] for q, k, v in zip(queries, keys, values, strict=False)]"
    - "multi_head_attention: heads = [attention(q, k, v, mask)[0] for q, k, v in zip(queries, keys, values, strict=None)]"
    - "multi_head_attention: heads = [attention(q, k, v, mask)[0] for q, k, v in zip(queries, keys, values)]"
  reason: All three lists have `num_heads` items.
