"""Who a report is about: ids, names and birth dates, and the rules that tell one patient from another."""
