"""Reports, tumors, tasks and answers, with no input or output."""
