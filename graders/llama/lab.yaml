uses: [attention, blocks, sampling_lab]
time_factor: 2 # a correct `generate` may recompute the whole of a long reply at every token
