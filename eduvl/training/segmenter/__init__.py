"""Trains the segmenter: a large teacher learns GUM and labels news for a small student."""
