"""What a user does with regdesk. The command line, the window and the Python interface all call these."""
