"""Each expected value was worked out by hand or by brute force, not by the code under test."""

from itertools import product
from math import prod

import pytest

from reflectgit.git.messages import is_repair
from reflectgit.learning import calibration, experiments, lesson_health, model, patterns
from reflectgit.learning.cycle import cadence_days
from reflectgit.learning.debrief import Depth
from reflectgit.learning.model import Episode, Prediction, Resolution
from reflectgit.learning.patterns import find_weaknesses
from reflectgit.learning.predictions import Batch


def results(*runs, **fields):
    """Each run is a confidence, a count of hits and a count of misses."""
    pairs = [
        (c, o) for c, hits, misses in runs for o in ["confirmed"] * hits + ["corrected"] * misses
    ]
    return [
        Episode(Prediction(f"{fields}{n}", "claim", c, **fields), Resolution(outcome))
        for n, (c, outcome) in enumerate(pairs)
    ]


@pytest.mark.parametrize(
    ("confidence", "if_right", "if_wrong"),
    [
        (0, 10, 0),
        (0.25, 8, 3),
        (0.35, 7, 4),
        (0.55, 5, 6),
        (0.65, 4, 7),
        (0.85, 2, 9),
        (0.95, 1, 10),
    ],
)
def test_surprise_rounds_half_up(confidence, if_right, if_wrong):
    assert [each.surprise for each in results((confidence, 1, 1))] == [if_right, if_wrong]


def test_process_against_outcome():
    judged = [each.process for each in results((0.6, 1, 1), (0.59, 1, 1))]
    assert judged == ["earned", "unlucky", "lucky", "deserved"]


def test_brier_score_and_calibration_error():
    found = calibration.Score(results((0.9, 2, 2), (0.3, 1, 1), (1.0, 1, 0)))
    # Squares: 2 * .01 + 2 * .81 + .49 + .09 = 2.22. Gaps: 5 * |.92 - .6| + 2 * |.3 - .5| = 2.
    assert (found.brier, found.ece) == pytest.approx((2.22 / 7, 2 / 7))
    assert (found.n, found.provisional, found.cap) == (7, True, 0.65)


def test_every_tenth_falls_in_its_own_bin():
    found = calibration.bins(results(*((tenths / 10, 1, 0) for tenths in range(11))))
    assert [each.n for each in found] == [1] * 9 + [2]
    assert (found[3].low, found[3].high, found[3].confidence) == (0.3, 0.4, 0.3)


@pytest.mark.parametrize(("hits", "cap"), [(3, 0.55), (4, 0.65), (6, 0.8), (7, 0.8), (8, None)])
def test_the_suggested_cap(hits, cap):
    assert calibration.Score(results((0.9, hits, 10 - hits))).cap == cap


def test_the_chance_of_so_many_misses():
    odds = [0.1, 0.2, 0.3, 0.05, 0.4]
    for times in (2, 3, 5):
        ways = (way for way in product((0, 1), repeat=5) if sum(way) >= times)
        exact = sum(
            prod(p if hit else 1 - p for p, hit in zip(odds, way, strict=True)) for way in ways
        )
        assert calibration.chance_of(odds, times) == pytest.approx(exact)


def test_bias_is_only_what_luck_cannot_explain():
    runs = [(0.9, 5, 5), (0.3, 9, 1), (0.9, 8, 2), (0.6, 60, 40)]
    assert [calibration.Score(results(run)).bias for run in runs] == [
        *("overconfident", "underconfident", "none", "none")
    ]


def test_p1_at_its_kill_conditions():
    found = experiments.p1(results((0.9, 9, 1), (0.5, 5, 5)))
    # Of 14 * 6 pairs, 9 * 5 are won, and 9 * 1 + 5 * 5 are tied.
    assert found.figures == pytest.approx({"auc": 62 / 84, "base_rate": 0.7, "lift": 0.2})
    assert found.status == "pass"
    assert (
        experiments.p1(results((0.9, 15, 5), (0.7, 13, 0), (0.1, 0, 7))).status == "kill"
    )  # 5 points
    assert experiments.p1(results((0.9, 10, 10))).status == "kill"
    assert experiments.p1(results((0.9, 30, 0))).status == "insufficient"


def test_p2_and_p3_at_their_kill_conditions():
    assert [
        experiments.by_share("P2", "failure", [True] + [False] * n).status for n in (3, 9, 10)
    ] == [
        "insufficient",
        "pass",
        "kill",
    ]
    assert [
        experiments.by_share("P3", "change", [True] * 4 + [False] * n).status for n in (16, 17)
    ] == [
        "pass",
        "kill",
    ]


def test_retention():
    assert lesson_health.retention(10, 2) == pytest.approx(0.598737 * 1.3)
    assert lesson_health.retention(1, 5) == 1
    stages = [lesson_health.stage(lesson_health.retention(days, 0)) for days in (6, 7, 17, 18)]
    assert stages == ["active", "aging", "aging", "candidate"]


def test_a_signature_through_its_life():
    runs = [(0.7, 1, 0), (0.7, 1, 1), (0.7, 3, 7), (0.7, 2, 8)]
    found = [[each.status for each in patterns.find_signatures(results(run))] for run in runs]
    assert found == [[], ["active"], ["validated"], ["contradicted"]]
    assert [patterns._level(*counts) for counts in ((2, 9), (3, 4), (3, 5))] == [0, 1, 2]


def test_conditions_narrow_a_signature_and_a_strategy_has_a_rate():
    late = results((0.7, 1, 2), conditions=("On Friday",), strategy="Canary first")
    found = patterns.find_signatures(late + results((0.7, 2, 0)))
    assert [(s.conditions, s.confirmed, s.total) for s in found] == [
        (("general",), 3, 5),
        (("general", "on friday"), 1, 3),
    ]
    (strategy,) = patterns.find_strategies(late)
    assert strategy[1:5] == ("general, on friday", "Canary first", 1 / 3, 3)


def test_each_type_of_weakness_needs_two_signs():
    def types(episodes, guardrails=(), **reverts):
        return [
            (each.type, each.severity) for each in find_weaknesses(episodes, guardrails, reverts)
        ]

    guardrail = patterns.RuleStats("g", "", 3, 0, 0, 0, ("general",))
    mixed = results(*[(0.95, 1, 1)] * 5)
    assert types(results((0.9, 0, 3))) == [("dead-end", "high")]
    assert types(results((0.95, 6, 5))) == [("regression", "high")]
    assert types([], [guardrail], general=1) == [("regression", "high")]
    assert types(mixed) == [("systematic-bias", "medium")]
    assert types(mixed, [guardrail]) == [("stagnation", "medium")]
    assert types([], [guardrail]) == types([], general=4) == types(results((0.6, 12, 8))) == []


def test_a_micro_batch():
    poor = results((0.8, 1, 2), (0.4, 1, 0), (0.2, 1, 0), horizon="micro", category="ui")
    fair = results((0.8, 16, 4), horizon="micro")
    batch = Batch(poor + fair + results((0.9, 0, 3), category="other"))
    assert {name: s.accuracy for name, s in batch.by_category.items()} == {
        "general": 0.8,
        "ui": 0.6,
    }
    assert (len(batch.overconfident), len(batch.underconfident), len(batch.promoted)) == (6, 2, 7)
    assert batch.troubled == ["ui"]


def test_depth_and_cadence():
    assert [model.mean(helped, 3) for helped in ([True, False], [True, False, False])] == [
        None,
        1 / 3,
    ]
    factors = [
        Depth(*given).factor for given in ((None, 7), (None, 8), (0.0, 0, True), (1.0, 9, True))
    ]
    assert factors == [1, 1.5, 0.625, 2]
    assert cadence_days(["2026-01-01", "2026-01-15", "2026-01-04"]) == 7


@pytest.mark.parametrize(
    "subject",
    [
        "fix(api): retry",
        "Hotfix totals",
        "SHOP-4. Fixed the race",
        "Correct rounding",
        "Fix formatting of prices",
        "Crash on empty cart",
    ],
)
def test_repairs(subject):
    assert is_repair(subject)


@pytest.mark.parametrize(
    "subject",
    [
        "Add a prefix",
        "Share fixtures",
        "docs: fix typo",
        "Add a bug report form",
        "Use a fixed-width font",
        "Log errors",
        *(
            "Use a fixed seed",
            "Add fix command",
            "Don't fix the port",
            "Fix lint",
            "Fix typo in comment",
            "Skip the suite until it is fixed",
            "Fix clippy warnings in the walker",
            "fix(lint): remove assertions",
        ),
    ],
)
def test_other_work(subject):
    assert not is_repair(subject)
