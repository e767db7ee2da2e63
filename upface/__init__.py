"""Edit 23 measurable face-shape features to exact values."""
