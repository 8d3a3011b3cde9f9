"""`roadtally selftest`: what an installer must know before walking away."""
