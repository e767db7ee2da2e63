"""One module per rule, each with a `run(plan, ...)`. A module and its imports are what its fingerprint covers."""
