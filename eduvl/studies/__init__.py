"""Evaluation, and the analyses of the two papers."""
