"""The segmenter: text to sentences, EDUs, and what each EDU depends on."""

from eduvl.discourse.screening import is_english, rejection_reason
from eduvl.discourse.segmenter import Segmenter, load_segmenter, segmenter_hash

__all__ = ["Segmenter", "is_english", "load_segmenter", "rejection_reason", "segmenter_hash"]
