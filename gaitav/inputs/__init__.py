"""From a recording to what a method can judge in it: walks, speech and heads."""
