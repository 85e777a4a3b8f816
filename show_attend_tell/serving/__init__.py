"""One SavedModel for TF Serving: photo bytes in, caption out."""
