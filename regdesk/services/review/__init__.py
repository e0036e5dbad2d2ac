"""Reading a workspace's reports, and recording a person's decisions on them."""
