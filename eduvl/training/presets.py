"""Named sets of settings: the EDU-VL paper's for its five data sets, and the bundled models'."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from eduvl.training.recipe import Recipe

ROBERTA = "FacebookAI/roberta-base"
BART = "facebook/bart-base"


@dataclass(frozen=True)
class Preset:
    model: Mapping[str, Any] | None  # a new model's ModelConfig; None fine-tunes `fast`
    recipe: Recipe
    k: tuple[int, int] | None = None  # in EDUs; None derives it from the oracles
    oracle_sizes: Mapping[str, int] = field(default_factory=dict)  # by unit
    document_layers: Mapping[str, int] = field(default_factory=dict)  # by encoder, where it differs
    reference_field: str | None = None  # where the data set's is none of the usual names


FINE_TUNING = Preset(model=None, recipe=Recipe())

_PAPER_MODEL = {"encoder": ROBERTA, "head": "markers", "window": 768, "document_layers": 4}

NEW_ENCODER = Preset(
    model={"name": "edu-vl", **_PAPER_MODEL},
    recipe=Recipe(encoder_rate=2e-5, head_rate=1e-4, dropout=True),
)
"""`--encoder` with no preset: the paper's model on a schedule that follows the corpus's size."""

# Section 5.3: up to 100 "epochs" of 6,000 steps. The rates are those of the authors' code.
_PAPER_RECIPE = Recipe(
    max_steps=100 * 6_000,
    validate_every=6_000,
    patience=10,
    batch_size=5,
    encoder_rate=1e-5,
    head_rate=1e-5,
    warmup=0.0,
    schedule="constant",
    weight_decay=1e-4,
    clip=5.0,
    dropout=True,
    rho=100.0,
    gamma1=0.0,
    gamma2=0.01,
    validation_size=20_000,  # the whole of each data set's validation split
    style="raw",
)


def _paper(name: str, k: tuple[int, int], layers: int = 4, **changes: Any) -> Preset:
    model = {**_PAPER_MODEL, "name": f"edu-vl-{name}", "document_layers": layers}
    return replace(Preset(model, _PAPER_RECIPE, k, {"sentence": 5, "edu": 8}), **changes)


PRESETS = {
    "cnndm": _paper("cnndm", k=(6, 10)),
    "xsum": _paper("xsum", k=(3, 7), document_layers={BART: 6}),
    "reddit": _paper("reddit", k=(4, 8), layers=2),
    "wikihow": _paper("wikihow", k=(6, 10), reference_field="headline"),
    "multi-news": _paper("multi-news", k=(27, 31), oracle_sizes={"sentence": 15, "edu": 30}),
    "fast": Preset(
        model={
            "name": "fast",
            "encoder": "sentence-transformers/all-MiniLM-L6-v2",
            "head": "words",
            "encoder_layers": 2,
            "window": 384,
            "chunk": 128,
            "document_layers": 2,
        },
        recipe=Recipe(
            max_steps=1_050,
            batch_size=12,
            encoder_rate=1.5e-4,
            head_rate=1.5e-3,
            warmup=0.04,
            validate_every=350,
            int8=True,
        ),
        k=(1, 16),
    ),
    "accurate": Preset(
        model={
            "name": "accurate",
            "encoder": "facebook/bart-large-cnn",
            "head": "words",
            "frozen": True,
            "read_layers": (8, 12),
            "head_from": "fast",
            "document_layers": 2,
        },
        recipe=Recipe(epochs=2, batch_size=8, head_rate=7e-4, dropout=True, int8=True),
        k=(1, 16),
    ),
}
