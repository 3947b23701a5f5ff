uses: [attention, blocks, sampling_lab]
