"""`eduvl segment`."""

from eduvl.cli import options
from eduvl.cli.job import conclude


def segment(
    inputs: options.Inputs,
    device: options.Device = "auto",
    text_field: options.TextField = None,
    id_field: options.IdField = None,
    reference_field: options.ReferenceField = None,
    keep: options.Keep = None,
    segmented: options.Segmented = False,
    as_json: options.Json = False,
    max_reject_rate: options.MaxRejectRate = options.MAX_REJECT_RATE,
) -> None:
    """Print sentences, one a line, with a bar between EDUs."""
    from eduvl.cli.printing import print_segments
    from eduvl.pipeline.stream import Stream

    fields = options.input_fields(text_field, id_field, reference_field, keep, segmented)
    stream = Stream(inputs, fields)
    print_segments(stream, fields.keep, device, as_json)
    conclude(stream.totals, max_reject_rate)
