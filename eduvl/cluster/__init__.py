"""Ray Data and Ray Train wiring: the only package that imports Ray."""
