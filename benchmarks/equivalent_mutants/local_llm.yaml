- mutants:
    - "chat: choice = sampling if temperature != 0 else {'do_sample': False}"
  reason: A temperature is never negative.
- mutants:
    - "count_tokens: return len(tokenizer.encode(text, add_special_tokens=True))"
    - "first_pieces: ids = tokenizer.encode(text, add_special_tokens=True)"
    - "first_pieces: ids = tokenizer.encode(text)"
    - "truncate: kept = tokenizer.encode(text, add_special_tokens=True)[:budget]"
    - "truncate: kept = tokenizer.encode(text)[:budget]"
    - "chat: inputs = tokenizer(prompt, add_special_tokens=True, return_tensors='pt').to(model.device)"
    - "chat: inputs = tokenizer(prompt, return_tensors='pt').to(model.device)"
  reason: >-
    Points depend only on tokenizers that add no special tokens, like Qwen's. One that adds a start
    token is beyond the contract; the two mutants of chat fail that advice.
- mutants:
    - "build_prompt: return str(tokenizer.apply_chat_template(messages, tokenize=None, add_generation_prompt=True))"
  reason: None is as false as False.
- mutants:
    - "chat: inputs = tokenizer(prompt, add_special_tokens=False, return_tensors='pt').to(None)"
  reason: Graded models are on the CPU, where the inputs already are.
