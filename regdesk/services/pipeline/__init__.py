"""The one path from files to results: read the reports, predict, then write a file or store them."""
