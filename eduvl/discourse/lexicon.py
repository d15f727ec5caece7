"""Closed word classes of English, as flags that are looked up for a whole article at once."""

from enum import IntFlag, auto

import numpy as np

from eduvl.discourse.words import keys_of
from eduvl.document import Flags, Ints


class Lexicon:
    """Maps `Words.key` to the bitwise or of the classes that list the word."""

    def __init__(self, classes: dict[int, str]) -> None:
        flags: dict[int, int] = {}
        for flag, words in classes.items():
            for key in keys_of(words).tolist():
                flags[key] = flags.get(key, 0) | int(flag)
        # The last entry is greater than any key, so that every search lands on an entry.
        self._keys = np.array([*sorted(flags), np.iinfo(np.int64).max])
        self._flags = np.array([*(flags[key] for key in sorted(flags)), 0])

    def __call__(self, keys: Ints) -> Ints:
        index = np.searchsorted(self._keys, keys)
        return self._flags[index] * (self._keys[index] == keys)


def has(flags: Ints, wanted: int) -> Flags:
    return flags & int(wanted) != 0


class Kind(IntFlag):
    PERIOD = auto()
    TERMINAL = auto()
    WIDE_STOP = auto()
    PAUSE = auto()
    DASH = auto()
    HYPHEN = auto()
    OPENER = auto()
    CLOSER = auto()
    TRAILER = auto()
    DOUBLE_QUOTE = auto()
    SINGLE_QUOTE = auto()
    CLITIC = auto()
    CURRENCY = auto()
    TITLE = auto()
    ABBREVIATION = auto()
    CAPITAL_ABBREVIATION = auto()
    NUMBERING = auto()
    DOMAIN = auto()
    STARTER = auto()
    LEADS_ON = auto()
    FUNCTION = auto()
    AMPERSAND = auto()


kinds_of = Lexicon(
    {
        Kind.PERIOD: ".",
        Kind.TERMINAL: ". ! ? … 。 ！ ？ । ؟",
        Kind.WIDE_STOP: "。 ！ ？ । ؟",
        Kind.PAUSE: ", ; :",
        Kind.DASH: "—",
        Kind.HYPHEN: "-",
        Kind.OPENER: "( [",
        Kind.CLOSER: ") ]",
        Kind.TRAILER: ". , ; : ! ? ) ] %",
        Kind.DOUBLE_QUOTE: '"',
        Kind.SINGLE_QUOTE: "'",
        Kind.CLITIC: "s re ve ll d m t",
        Kind.AMPERSAND: "&",
        Kind.CURRENCY: "$ £ €",
        # Always followed by what they qualify.
        Kind.TITLE: "mr mrs ms mx dr drs prof gov sen sens rep reps lt sgt capt cmdr cpl pvt pfc "
        "spc col gen maj brig adm det supt insp rev fr hon pres amb atty asst messrs mme mlle mt "
        "vs cf viz approx rs shri smt cllr msgr",
        # May end a sentence too.
        Kind.ABBREVIATION: "jr sr st inc corp ltd co bros dept univ assn govt ave blvd rd ft etc "
        "al jan feb apr aug sep sept oct nov dec calif fla conn ariz colo tenn okla minn mich wis "
        "neb nev kan ky va vt md ga wyo ph oz lb lbs est",
        Kind.CAPITAL_ABBREVIATION: "mar jun jul mass ill wash miss ore pa la mo del ala ark ind",
        Kind.NUMBERING: "no nos vol vols fig figs pp art sec ch ext tel",
        Kind.DOMAIN: "com org net gov edu co io tv uk in js",
        Kind.STARTER: "the a an he she it they we you this that these those there his her its "
        "their our my but and however in on at for if when while after as so yet now then some "
        "many most what who why how with by one both since although despite meanwhile according",
        # Cannot end a headline, so a line that ends in one goes on.
        Kind.LEADS_ON: "the a an of and or but to with from by at for that than as its their his "
        "is are was were has have had said , -",
        Kind.FUNCTION: "the of and to is was were that for with it he she they his her their has "
        "have had are be been from by at on not but this will would which who said says after "
        "its you we our or about into than when what there",
    }
)
