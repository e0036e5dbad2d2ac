"""The manual. It is installed as the package regdesk_docs, so that Help works offline."""
