"""tensorflow-datasets builders for the corpora that gaitav reads."""
