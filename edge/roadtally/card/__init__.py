"""The node as a system: the settings on its boot partition, and its upgrades."""
