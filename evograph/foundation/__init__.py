"""What every layer needs: errors, compilation, bit masks, randomness, safe writing."""
