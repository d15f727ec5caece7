import json
import os
import random
import shutil
import subprocess
from collections import Counter

import lxml.html
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import stats

from eduvl.report import sketches
from eduvl.report.build import build_report
from eduvl.report.encoding import to_json
from eduvl.report.page import render_page
from eduvl.report.sketches import Distribution, Mean, Repeats
from eduvl.report.statistics import MAX_GROUPS, Statistics
from eduvl.report.totals import Totals
from eduvl.summary import Summary

SETTINGS = {
    "inputs": ["dump"],
    "model": "fast@0",
    "style": "readable",
    "unit": None,
    "max_chars": [],
    "max_words": None,
    "report_by": "desk",
}
MARKUP = "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>{{7*7}}"
WORDS = [
    "council",
    "river",
    "voted",
    "bridge",
    "storm",
    "closed",
    "police",
    "school",
    "said",
    "the",
]


def article(seed, sentences=12):
    draw = random.Random(seed)
    lines = [" ".join(draw.choices(WORDS, k=draw.randint(6, 20))) + "." for _ in range(sentences)]
    return lines, draw.randrange(sentences)


def add(statistics, name, lines, chosen, reference=None, group=None, status="ok"):
    text, lead = " ".join(lines), " ".join(lines[:3])
    start = sum(len(line) + 1 for line in lines[:chosen])
    summary = Summary(name, lines[chosen], [(start, start + len(lines[chosen]))], status, "fast@0")
    statistics.add(summary, text, lead, len(lead), [start], reference, group)


def night(seeds, sentences=12, status="ok"):
    statistics = Statistics()
    for seed in seeds:
        lines, chosen = article(seed, sentences)
        add(statistics, str(seed), lines, chosen, lines[-1], f"desk {seed % 3}", status)
    return statistics


def report_of(statistics, rejected=0, **compare):
    written = statistics.statuses.total()
    totals = Totals(
        read=written + rejected,
        written=written,
        rejected=rejected,
        reasons=Counter({MARKUP: rejected} if rejected else {}),
        files=1,
        seconds={"read": 0.2, "score": 3.0},
        wall_seconds=2.0,
    )
    return json.loads(to_json(build_report(totals, statistics, SETTINGS, 0.05, **compare)))


def test_measures_worked_out_by_hand():
    statistics = Statistics()
    lines = ["aa bb cc.", "dd ee ff.", "gg hh ii.", "jj kk ll."]
    add(statistics, "first", lines, 0, reference="aa bb zz")
    add(statistics, "last", lines, 3, reference="")
    add(statistics, "last", lines, 3)
    report = report_of(statistics)
    means = {name: values["mean"] for name, values in report["distributions"].items()}
    assert means == {
        "article_words": 12,
        "summary_words": 3,
        "summary_chars": 9,
        "compression": round(100 * 9 / 39, 2),
        "position": round(100 * (0 + 30 + 30) / 39 / 3, 2),
        "lead_overlap": 33.33,
    }
    rouge = report["rouge"]
    assert rouge["model"]["rouge1"]["f1"] == 66.6667
    assert rouge["lead3"]["rouge1"] == {
        "f1": 33.3333,
        "interval": None,
        "precision": 22.2222,
        "recall": 66.6667,
    }
    assert rouge["margin"]["rouge1"]["f1"] == 33.3333
    assert (rouge["scored"], rouge["empty_reference"], rouge["no_reference"]) == (1, 1, 1)
    assert "model:fast@0" in rouge["signature"]
    assert report["duplicates"]["texts"] == {"count": 2, "exact": True}
    assert report["alerts"] == ["Rows with the id of an earlier row: 1."]


@given(st.lists(st.lists(st.integers(0, 30), max_size=8), max_size=5), st.randoms())
def test_shards_merge_in_any_order_to_the_whole(shards, draw):
    whole = night([seed for shard in shards for seed in shard])
    draw.shuffle(shards)
    merged = Statistics()
    for shard in shards:
        merged.merge(Statistics.model_validate_json(night(shard).model_dump_json()))
    assert report_of(merged) == report_of(whole)


def test_the_interval_is_students():
    values = np.random.default_rng(0).uniform(0, 100, 9)
    mean = Mean()
    for value in values:
        mean.add(value)
    assert mean.interval() == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_quantiles_keep_two_digits():
    lengths = Distribution()
    for value in range(1, 1001):
        lengths.add(value)
    assert [lengths.quantile(share) for share in (0.057, 0.5, 0.999)] == [57, 500, 990]
    assert lengths.histogram([0, 100, 1000]) == [99, 900, 1]


def test_duplicates_are_estimated_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(sketches, "EXACT_DISTINCT", 1000)
    total = Repeats()
    for first in range(0, 25_000, 500):
        shard = Repeats()
        for number in range(first, first + 500):
            shard.add(str(number % 20_000))
        total.merge(shard)
        assert len(total.counts) <= 2000
    count, exact = total.estimate()
    assert not exact
    assert count == pytest.approx(5000, rel=0.15)


def test_a_field_with_endless_values_is_bounded_and_still_adds_up():
    statistics = Statistics()
    for number in range(MAX_GROUPS + 50):
        statistics.add_rejected(f"url {number}")
    *groups, unread = report_of(statistics, MAX_GROUPS + 57)["breakdown"]["groups"]
    assert len(statistics.groups) == MAX_GROUPS + 1
    assert sum(group["records"] for group in groups) == MAX_GROUPS + 50
    assert groups[-1]["value"] == "(other)"
    assert unread["statuses"] == {"rejected": 7}


def drifted(now):
    report = report_of(now, compare_to="before", earlier=report_of(night(range(200))))
    return {row["name"] for row in report["drift"]["measures"] if row["drifted"]}, report["alerts"]


def test_drift_tells_a_changed_night_from_another_normal_one():
    assert drifted(night(range(200, 420))) == (set(), [])
    names, alerts = drifted(night(range(200, 260), sentences=4, status="fallback"))
    assert {"read", "fallback", "article_words", "lead_overlap"} <= names
    assert "summary_words" not in names
    assert "Records read went from 200 to 60." in alerts


def test_an_empty_night_is_not_called_normal():
    report = report_of(Statistics(), compare_to="s3://news/first")
    assert report["rouge"] is None
    assert len(report["alerts"]) == 2
    assert "needs a look" in render_page(report)


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_is_one_line_of_strict_json(text):
    line = to_json({text: [text, float("nan")]})
    [[same, nothing]] = json.loads(line.encode()).values()
    assert len(line.splitlines()) == 1
    assert (len(same), nothing) == (len(text), None)
    assert all(a == b or 0xD800 <= ord(a) <= 0xDFFF for a, b in zip(text, same, strict=True))


def test_a_browser_draws_the_charts_and_shows_articles_as_text(tmp_path, need):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    need(browser, "Chromium is not on PATH")
    statistics = night(range(4))
    add(statistics, MARKUP, [MARKUP, "Lone \ud800 and \0.", "</p></mark><!--"], 0, "x", MARKUP)
    report = report_of(statistics, 2, compare_to=MARKUP, earlier=report_of(night(range(50))))
    page, picture = tmp_path / "report.html", tmp_path / "report.png"
    page.write_bytes(render_page(report).encode())

    quiet = ["background-networking", "component-update", "sync", "quic", "gpu"]
    command = [
        browser,
        "--headless",
        "--no-first-run",
        *(f"--disable-{feature}" for feature in quiet),
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path / 'profile'}",
        "--window-size=1200,3600",
        f"--screenshot={picture}",
        "--dump-dom",
        page.as_uri(),
    ]
    dump = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout
    document = lxml.html.fromstring(dump.decode())

    assert document.findtext(".//title") == "eduvl report: 5 summaries"
    assert not document.xpath("//script | //img | //link | //*[@src or @href or @onerror]")
    assert MARKUP in document.xpath("//mark/text()")
    for section in ("counts", "drift", "breakdown", "samples"):
        assert MARKUP in document.get_element_by_id(section).text_content()
    assert len(document.xpath("//figure/svg")) == 6
    assert document.get_element_by_id("settings") is not None

    image = Image.open(picture).convert("RGB")
    pixels = {colour: count for count, colour in image.getcolors(1 << 24)}
    bars, highlight = (0x3A, 0x72, 0xB8), (0xFF, 0xE9, 0xA3)
    assert pixels[bars] > 20_000
    assert pixels[highlight] > 5_000
