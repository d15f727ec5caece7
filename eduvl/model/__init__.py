"""Scorers of units and of candidate summaries."""
