import logging

import torch

from eduvl.discourse.segmenter import BUNDLED, load_segmenter
from eduvl.training.segmenter.build import SegmenterRecipe, build
from eduvl.training.segmenter.gum import read_split
from eduvl.training.segmenter.scores import score


def test_the_recipe_gives_a_segmenter_and_keeps_its_teacher(
    gum, tiny_encoder, articles, tmp_path, caplog, monkeypatch
):
    def few(folder, split):
        return read_split(folder, "dev")[:2]

    monkeypatch.setattr("eduvl.training.segmenter.build.read_split", few)
    monkeypatch.setattr("eduvl.runtime.engine.cache_folder", lambda: tmp_path)
    caplog.set_level(logging.INFO, "eduvl")
    news = [each["text"] for each in articles[:4]]
    recipe = SegmenterRecipe(tiny_encoder, 1, 1, start=BUNDLED, steps=4, rate=1e-5, windows=4)
    arguments = gum, [*news, *map(str.lower, news)], recipe, torch.device("cpu"), tmp_path / "work"
    build(*arguments, tmp_path / "first")
    assert "teacher: step 0" in caplog.text
    assert "labelled" in caplog.text
    assert score(load_segmenter(folder=tmp_path / "first"), few(gum, ""))["edu_f1"] > 85

    caplog.clear()
    build(*arguments, tmp_path / "second")
    assert "teacher: step" not in caplog.text
    assert "labelled" not in caplog.text
