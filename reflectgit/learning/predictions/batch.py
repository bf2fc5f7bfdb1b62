"""Reflect on micro predictions, many at once."""

from collections.abc import Sequence
from typing import NamedTuple

from reflectgit.learning import draft_text
from reflectgit.learning.model import Episode
from reflectgit.learning.predictions.calibration import Score, scores_by
from reflectgit.learning.scoring import OVERCONFIDENT, is_surprising, reflection_due
from reflectgit.learning.writer import Writer

_UNDERCONFIDENT = 0.4
_MISSES_FOR_GOAL = 2


class Batch(NamedTuple):
    episodes: list[Episode]
    by_category: dict[str, Score]
    overconfident: list[Episode]
    underconfident: list[Episode]
    promoted: list[Episode]
    troubled: list[str]  # the categories that call for a goal


def summarise(episodes: Sequence[Episode]) -> Batch:
    batch = [episode for episode in episodes if reflection_due(episode) == "batch"]
    bold = [episode for episode in batch if episode.confidence >= OVERCONFIDENT]

    def is_troubled(category: str) -> bool:
        own = [episode for episode in bold if episode.category == category]
        # In a large batch two misses are just what a confidence of 0.8 promises.
        expected = sum(1 - episode.confidence for episode in own)
        return sum(e.wrong for e in own) >= max(_MISSES_FOR_GOAL, round(2 * expected, 6))

    by_category = scores_by(batch, lambda episode: episode.category)
    return Batch(
        episodes=batch,
        by_category=by_category,
        overconfident=[episode for episode in bold if episode.wrong],
        underconfident=[e for e in batch if e.right and e.confidence <= _UNDERCONFIDENT],
        promoted=list(filter(is_surprising, batch)),
        troubled=list(filter(is_troubled, by_category)),
    )


def reflect(writer: Writer) -> Batch:
    """Draft lessons and open goals from the micro predictions resolved since the last batch."""
    done = writer.evidence.listed("batch", "ids")
    batch = summarise([e for e in writer.evidence.predictions if e.hypothesis.id not in done])
    for episode in batch.promoted:
        writer.draft(draft_text.of_episode(episode, "micro batch"))
    for category in batch.troubled:
        misses = sum(episode.category == category for episode in batch.overconfident)
        reason = f"{misses} overconfident misses in one batch"
        writer.open_goal(draft_text.category_goal(category), reason)
    writer.mark("batch", "micro", batch.episodes)
    return batch
