requires: [torch, transformers]
extra: llm
time_factor: 3
