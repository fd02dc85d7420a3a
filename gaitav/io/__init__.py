"""Files: sensor recordings, media and stored runs."""
