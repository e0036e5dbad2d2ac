"""The files that ship with regdesk: the starter model, its written training text, samples and icons."""
