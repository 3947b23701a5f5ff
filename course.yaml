# Everything that an instructor sets. Only `labs` is required.
version: 1
title: Language-model fundamentals
language: en # or zh
timezone: UTC
model: Qwen/Qwen1.5-0.5B-Chat # the real chat model that students run

labs:
  ngram: {weight: 1}
  bpe: {weight: 1}
  attention: {weight: 1}
  sampling_lab: {weight: 1}
  local_llm: {weight: 1, bonus: true}

limits:
  cpu_seconds: 2 # processor time for one test
  wall_seconds: 20 # the backstop, for code that waits instead of computing
  memory_mb: 1024
