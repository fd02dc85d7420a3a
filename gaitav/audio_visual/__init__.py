"""Pronobis and Magimai.-Doss's audio-visual gender recognition. `experiment` is the way in."""
