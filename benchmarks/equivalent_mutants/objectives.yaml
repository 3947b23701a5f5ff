- mutants:
  - 'wordpiece: ends = [end for end in range(start + 1, len(word) << 1) if marker + word[start:end] in vocab]'
  - 'wordpiece: ends = [end for end in range(start + 1, len(word) + 2) if marker + word[start:end] in vocab]'
  reason: A slice stops at the end of the word, so a later end gives the same last piece.
- mutants:
  - 'wordpiece: ends = [end for end in range(start - 1, len(word) + 1) if marker + word[start:end] in vocab]'
  - 'wordpiece: ends = [end for end in range(start * 1, len(word) + 1) if marker + word[start:end] in vocab]'
  - 'wordpiece: ends = [end for end in range(start // 1, len(word) + 1) if marker + word[start:end] in vocab]'
  - 'wordpiece: ends = [end for end in range(start % 1, len(word) + 1) if marker + word[start:end] in vocab]'
  - 'wordpiece: ends = [end for end in range(start ** 1, len(word) + 1) if marker + word[start:end] in vocab]'
  - 'wordpiece: ends = [end for end in range(start >> 1, len(word) + 1) if marker + word[start:end] in vocab]'
  - 'wordpiece: ends = [end for end in range(start | 1, len(word) + 1) if marker + word[start:end] in vocab]'
  - 'wordpiece: ends = [end for end in range(start & 1, len(word) + 1) if marker + word[start:end] in vocab]'
  - 'wordpiece: ends = [end for end in range(start ^ 1, len(word) + 1) if marker + word[start:end] in vocab]'
  - 'wordpiece: ends = [end for end in range(start + 0, len(word) + 1) if marker + word[start:end] in vocab]'
  - 'wordpiece: ends = [end for end in range(len(word) + 1) if marker + word[start:end] in vocab]'
  reason: The extra ends give an empty piece, which is no token of a vocabulary.
- mutants:
  - 'wordpiece: while start != len(word):'
  reason: The start never passes the end of the word.
- mutants:
  - 'choose_replacement: if chance <= 0.8:'
  - 'choose_replacement: return rng.choice(vocab) if chance <= 0.9 else token'
  - 'next_sentence_pair: if rng.random() <= 0.5:'
  - 'sentence_order_pair: if rng.random() <= 0.5:'
  - 'choose_replacement: return rng.choice(vocab) if chance > 0.9 else token'
  - 'next_sentence_pair: if rng.random() > 0.5:'
  - 'sentence_order_pair: if rng.random() > 0.5:'
  - 'choose_replacement: return rng.choice(vocab) if chance >= 0.9 else token'
  - 'next_sentence_pair: if rng.random() >= 0.5:'
  - 'sentence_order_pair: if rng.random() >= 0.5:'
  - 'choose_replacement: return rng.choice(vocab) if not chance < 0.9 else token'
  - 'next_sentence_pair: if not rng.random() < 0.5:'
  - 'sentence_order_pair: if not rng.random() < 0.5:'
  reason: 'The distribution is the same: a border has no width, or two equal stretches change places.'
- mutants:
  - 'attention_mask: shared = {''full'': m << n, ''prefix'': m, ''causal'': 0}[kind]'
  reason: For m and n of at least 1 this is at least m + n, so every column is still seen.
- mutants:
  - 'attention_mask: shared = {''full'': m + n, ''prefix'': m, ''causal'': 1}[kind]'
  - 'attention_mask: shared = {''full'': m + n, ''prefix'': m, ''causal'': -1}[kind]'
  reason: Every row of a causal mask sees column 0 anyway.
- mutants:
  - 'corrupt_spans: done = None'
  reason: A slice from None starts at 0.
