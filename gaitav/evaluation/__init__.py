"""Subject splits, the table of predictions and its metrics, one set for all modalities."""
