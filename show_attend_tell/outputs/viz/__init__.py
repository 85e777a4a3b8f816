"""Pictures and pages of where the model looked."""
