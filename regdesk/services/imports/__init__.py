"""Mends an import afterwards: undoes it, or reads its dates in another order."""
