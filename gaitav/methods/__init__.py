"""Everything that can be fitted, behind one interface, and the model that it gives."""
