uses: [attention]
