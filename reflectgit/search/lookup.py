"""A recall that someone asked for, as opposed to a hook's."""

from reflectgit.base.progress import Progress, quietly
from reflectgit.lesson.library import Library
from reflectgit.search import semantic
from reflectgit.search.recall import DEFAULT_LIMIT, Answer, Question, recall
from reflectgit.store import counts


def look_up(
    library: Library, question: Question, progress: Progress = quietly, by_meaning: bool = True
) -> Answer:
    """Answer a question, with the local model if one is set up, and count the top hits as used."""
    meaning = semantic.meaning(library, progress) if by_meaning else None
    answer = recall(library, question, progress, meaning)
    if question.text or question.paths:
        used = (hit.entry.id for hit in answer.hits[:DEFAULT_LIMIT])
        counts.add(library.repo, "shown", used)
    return answer
