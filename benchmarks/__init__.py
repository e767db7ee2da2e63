"""Speed beside the peers. docs/speed.md has the method."""
