"""The Reports page, which lists every stored report."""
