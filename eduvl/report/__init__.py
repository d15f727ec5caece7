"""Mergeable statistics of a run, and the JSON and HTML reports made from them."""
