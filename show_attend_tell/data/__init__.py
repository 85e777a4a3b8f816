"""From files to batches: readers, photos, the vocabulary and the feature cache."""
