"""Photos: find a face, align it, invert it, and carry an edit back."""
