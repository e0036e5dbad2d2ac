"""A workspace's models: storing, activating, rolling back and sharing them."""
