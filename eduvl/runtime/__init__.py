"""Model folders, devices, and the engines that run a network."""
