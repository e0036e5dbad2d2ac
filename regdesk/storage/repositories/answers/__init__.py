"""Each report's answer to each task: those in force, and those that are staged for a change of model."""
