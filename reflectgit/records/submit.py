"""File what `assess` was given: a self-report, a round of the self-review, or both."""

from reflectgit.base import values
from reflectgit.base.json_text import Json
from reflectgit.git.repo import Repo
from reflectgit.records import assess, rubric, rubric_evidence
from reflectgit.records.model import Reflection, SelfReport
from reflectgit.records.self_report import read_report

_REPORT_KEYS = {"confidence", "most_likely_wrong", "known_not_in_diff", "not_in_diff"}


def submit(repo: Repo, current: assess.CurrentChange, given: Json, scale: object) -> Reflection:
    if "dimensions" not in given:
        return assess.assess(repo, current, read_report(given))
    report = read_report(given) if given.keys() & _REPORT_KEYS else SelfReport()
    chosen = values.choice("scale", scale, tuple(rubric.SCALES)) if scale else None
    evidence = rubric_evidence.evidence(repo, current, chosen)
    submission = rubric.read_submission(given)
    result = rubric.advance(evidence.earlier, evidence.scale, bool(evidence.triggers), submission)
    return assess.assess(repo, current, report._replace(rubric=result))
