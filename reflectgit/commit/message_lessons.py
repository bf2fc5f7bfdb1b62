"""Make lessons of the `Lesson:` lines of commit messages."""

from reflectgit.base import dates, ids, layout
from reflectgit.git import FileChange, Repo, objects, revisions
from reflectgit.git.revisions import Commit
from reflectgit.lesson import draft_files, lesson_file, titles
from reflectgit.lesson.model import Anchor, Lesson
from reflectgit.records.self_report import read_trailers
from reflectgit.risks.model import counted
from reflectgit.safety import credentials, policy
from reflectgit.store import cache, outbox, state

# The files of a wider commit say little about where its lesson applies.
_MOST_ANCHORS = 5


def from_line(text: str, commit: Commit, changes: list[FileChange]) -> Lesson:
    text = policy.redact(text)
    title, body = titles.title_and_body(text)
    paths = [change.path for change in counted(changes) if change.status != "D"]
    return Lesson(
        id=ids.id_of_text(text),
        title=title,
        body=body,
        created=dates.day(commit.time),
        anchors=tuple(map(Anchor, paths)) if len(paths) <= _MOST_ANCHORS else (),
        warnings=policy.warnings_for(text),
        source="commit message",
    )


def queue(
    repo: Repo, commit: Commit, changes: list[FileChange], before: Commit | None, *, quoted: bool
) -> None:
    """Queue a commit's lessons, and drop those of the commit `before` it that it reworded.

    A squash or a replay has `quoted` older messages.
    """
    new = [from_line(text, commit, changes) for text in read_trailers(commit.message).lessons]
    for lesson in new:
        _queue_once(repo, lesson, quoted)
    old = read_trailers(before.message).lessons if before else ()
    if not 0 < len(old) <= len(new):  # a message that only omits lines rewords none
        return
    reworded = {from_line(text, commit, []).id for text in old} - {lesson.id for lesson in new}
    for item in outbox.waiting(repo, "lesson"):
        if item.target.endswith(tuple(f"-{id_}.md" for id_ in reworded)):
            with state.transaction(repo):
                outbox.forget(repo, [item.target])
                outbox.give_up(repo, item, "its line was reworded")


def _queue_once(repo: Repo, lesson: Lesson, quoted: bool) -> None:
    """Queue a lesson, unless this history has had it."""
    ending, pattern = f"-{lesson.id}.md", f"{layout.LESSONS}/**/*-{lesson.id}.md"
    if quoted and draft_files.decision_on(repo, lesson.id):
        return
    is_new = not any(path.endswith(ending) for path in _paths_ever_added(repo))
    tips = ("--branches", "--remotes", "HEAD")
    anywhere = None if is_new else revisions.last_added(repo, pattern, *tips)
    if anywhere and (quoted or revisions.last_added(repo, pattern, "HEAD")):
        return
    # Two branches merge without a conflict only if they add the very same file.
    target, rendered = f"{layout.LESSONS}/{ids.file_name(lesson.title, lesson.id)}", None
    if anywhere:
        name = ":".join(anywhere)
        target, rendered = anywhere[1], objects.read_blobs(repo, [name]).get(name)
    for item in outbox.everything(repo, "lesson"):
        if item.target.endswith(ending):
            target, rendered = item.target, item.data
    data = rendered or credentials.without_credentials(lesson_file.render(lesson)).encode()
    outbox.put(repo, "lesson", f"{repo.branch}\0{lesson.id}", data, target=target, committed=True)
    outbox.keep(repo, {target: data})


def _paths_ever_added(repo: Repo) -> set[str]:
    """List the lessons that any commit has added. It is cached, so only new commits are read."""
    saved: tuple[set[str], set[str]] = cache.load(repo, "lessons ever") or (set(), set())
    seen, paths = saved
    tips = {repo.head, *repo.run("rev-parse", "--branches", "--remotes").decode().split()}
    if tips <= seen:
        return paths
    asked = "".join(f"{name}\n" for name in (*tips, *(f"^{tip}" for tip in seen)))
    added = ("--diff-filter=A", "--ignore-missing", "--stdin", "--", layout.LESSONS)
    paths |= {path for _, path in revisions.logged_paths(repo, *added, stdin=asked.encode())}
    if not revisions.is_shallow(repo):  # a deeper fetch adds commits below the tips
        cache.save(repo, "lessons ever", (tips, paths))
    return paths
