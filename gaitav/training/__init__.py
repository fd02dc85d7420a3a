"""Many networks in one compiled program."""
