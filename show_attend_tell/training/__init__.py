"""Training runs: settings, the loop, checkpoints and self-critical training."""
