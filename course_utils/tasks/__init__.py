"""Jobs on top of the models: training on a directory, and reading or scoring files."""
