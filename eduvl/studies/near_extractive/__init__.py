"""Near-extractive summaries (Li, Thadani and Stent 2016, section 4)."""
