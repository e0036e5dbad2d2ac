"""The Models page, where models are listed, checked, activated and shared."""
