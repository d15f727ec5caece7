"""The EDU-VL network in PyTorch.

Shapes: B articles, T tokens, W words, U units, C candidates, H encoder width, D head width.
"""
