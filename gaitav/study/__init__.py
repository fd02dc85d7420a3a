"""Methods on the splits of a corpus: the plan, the fits, and the folder of a run or a sweep."""
