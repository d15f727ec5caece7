"""EDUs as concept units (Li, Thadani and Stent 2016, section 3)."""
