cores: all
rerun-incomplete: true
# Fingerprints in the paths stand for settings, inputs and code.
rerun-triggers: [mtime]
keep-going: true
