"""Subject splits and metrics, one set for all modalities."""
