"""Many searches at once: ablation studies and edge stability."""
