"""Read what an import left in the drafts folder."""

from reflectgit.lesson import lesson_file


def drafts(repo):
    """Each draft by its title."""
    parsed = [lesson_file.parse(file.read_text()) for file in repo.draft_files()]
    assert [faults for _, faults in parsed if faults] == []
    return {lesson.title: lesson for lesson, _ in parsed}


def anchors(lesson):
    return list(map(str, lesson.anchors))


def titles(report):
    return [draft["title"] for draft in report["drafts"]]
