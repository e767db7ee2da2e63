"""What the Snakefile runs: the plan of a run's files, and the steps that make them."""
