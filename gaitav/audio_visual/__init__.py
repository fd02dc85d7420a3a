"""Pronobis and Magimai.-Doss's audio-visual gender recognition. `experiment.run_experiment` runs it."""
