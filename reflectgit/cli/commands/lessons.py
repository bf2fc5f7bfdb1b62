"""The commands that save or change a lesson, or say how it did."""

import os
import sys

from reflectgit.authoring import edit, feedback
from reflectgit.base import Json, ReflectError, UsageError, ids
from reflectgit.base.console import YELLOW, Styled, is_terminal
from reflectgit.base.stdin import has_input
from reflectgit.base.text import code_span
from reflectgit.cli import lesson_input, options
from reflectgit.cli.command import Args, Output, change_flags, flag, json_flag, option, repeated
from reflectgit.lesson import lesson_file
from reflectgit.lesson.catalog import Catalog
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library, feedback_from
from reflectgit.lesson.model import Lesson
from reflectgit.rules import query
from reflectgit.rules.rule_book import RuleBook
from reflectgit.rules.wording import rule_lines
from reflectgit.store import events, markdown, places

_feedback_options = (
    options.id_argument
    + option("-m", "--note", "--reason", default="", help="what happened")
    + options.agent_option
    + option("--session", default="", metavar="ID", help="that agent's session")
    + change_flags
)


@option("title", nargs="?", metavar="TITLE", help="the lesson in one line")
@lesson_input.field_options
@repeated("--supersedes", metavar="ID", help="a lesson that this one replaces")
@option(
    "--scope", choices=("repo", "user"), default="repo", help="user: yours alone, in every project"
)
@flag("--draft", help="keep it out of commits until it is approved")
@flag("-e", "--edit", help="open the editor in any case")
def run_add(args: Args, console: Output) -> None:
    """Save a lesson. The next commit on this branch carries it.

    The body comes from -m, from stdin, or from your editor. Without a TITLE, stdin or the editor gives
    the whole lesson as Markdown, with front matter if you like.

    An agent may run `add --draft` unasked. So with no person at a terminal, a draft opens no editor,
    keeps no credential, and reads no file that git does not track.
    """
    repo = args.repo
    if args.title is not None and not args.title.strip():
        raise ReflectError("the title is empty", "State the lesson in one line")
    # Some clients give their agent a terminal. A line that unsets their mark has no permit.
    is_by_agent = args.draft and _is_in_client()
    if is_unattended := is_by_agent or (args.draft and not is_terminal(sys.stdin)):
        repo.run_no_configured_program()
        if args.edit or args.allow_credential:
            named = "--edit" if args.edit else "--allow-credential"
            raise UsageError(f"with --draft, {named} needs a person at a terminal", "Leave it out")
    fields = lesson_input.fields(args)
    fields |= {"supersedes": lesson_input.listed(args.supersedes)} if args.supersedes else {}
    body = lesson_input.body(args)
    # Given a title, don't wait on a pipe that its owner may never close.
    if body is None and not is_terminal(sys.stdin) and (args.title is None or has_input(wait=2)):
        body = lesson_input.read_stdin()

    def save(text: str, overrides: dict[str, object]) -> edit.Saved:
        return edit.add(
            repo,
            text,
            overrides,
            draft=args.draft,
            personal=args.scope == "user",
            allow_personal=args.allow_personal,
            allow_credential=args.allow_credential,
            is_unattended=is_unattended,
        )

    asks_for_body = body is None and is_terminal(sys.stdin) and not is_unattended
    if args.edit or asks_for_body or not (args.title or body):
        if is_unattended or not lesson_input.is_available(repo):
            command = "git reflect add --draft" if args.draft else "git reflect add"
            raise UsageError("the lesson needs a title", f"Run `{command} 'TITLE' -m 'BODY'`")
        template = places.shipped_text("templates", "lesson.md")
        with lesson_input.edited(repo, markdown.rewrite(template, fields, body or None)) as text:
            saved = save(text, {})
    elif args.title:
        saved = save(markdown.write(fields, body or ""), {})
    else:
        saved = save(body or "", fields)
    lesson_input.announce("Drafted" if args.draft else "Added", saved, args, console)
    console.show(f"  supersedes {link}" for link in saved.lesson.supersedes)
    if is_by_agent:
        _offer_rules(saved.lesson, console)


def _offer_rules(lesson: Lesson, console: Output) -> None:
    """An agent that saved without being asked has not seen the flags."""
    if not (lesson.rules or lesson.anchors or lesson.always):
        console.say(f"  It has no rule. To give it one, save again with --supersedes {lesson.id}")
        console.show(places.shipped_text("templates", "asking", "card.md").splitlines())


def _is_in_client() -> bool:
    from reflectgit.clients import protocol

    marks = (client.ABOUT.shell_variable for client in protocol.all_clients().values())
    return any(map(os.environ.get, marks))


@options.id_argument
@option("--title", help="a new title")
@flag("--new-id", help="give it an id of its own, if another file has the same")
@repeated("--unlink", metavar="ID", help="take this id out of its `supersedes`")
@lesson_input.field_options
def run_edit(args: Args, console: Output) -> None:
    """Change a lesson in your editor, or set the fields that the options name.

    The next commit on this branch carries the change, or `git reflect commit` does.
    """
    library = options.open_library(args, warn_of_problems=False)
    fields, body = lesson_input.fields(args), lesson_input.body(args)
    is_by_flags = bool(fields or body is not None or args.new_id or args.unlink)
    entry = library.find(args.id, broken=not is_by_flags)
    if args.new_id and entry.key in library.twins:
        fields["id"] = ids.id_from(os.urandom(16))
        if library.status(entry) == "superseded":  # by its id, so another would bring it back
            fields["status"] = "retired"
    if unknown := [link for link in args.unlink if link not in entry.lesson.supersedes]:
        raise ReflectError(f"`{entry.id}` does not supersede `{unknown[0]}`")
    if args.unlink:
        fields["supersedes"] = [link for link in entry.lesson.supersedes if link not in args.unlink]
    before = edit.source_to_change(args.repo, entry)
    allowed = {"allow_personal": args.allow_personal, "allow_credential": args.allow_credential}
    if is_by_flags or args.allow_credential:
        # A title that was the body's heading must not go with the body.
        fields = fields if body is None else {"title": entry.lesson.title, **fields}
        text = lesson_file.rewrite(before, fields, body)
        saved = edit.edit(args.repo, entry, text, **allowed)
    else:
        with lesson_input.edited(args.repo, before) as text:
            saved = edit.edit(args.repo, entry, text, **allowed)
    changed = text != before or edit.source_of(args.repo, entry) != before
    options.warn(edit.rule_changes(library, saved.lesson, entry))
    lesson_input.announce("Edited" if changed else "Left", saved, args, console)
    for old, new, link in library.replacements if changed else ():
        if new.path == entry.path and link not in saved.lesson.supersedes:
            console.show([f"It no longer supersedes {old.id}.", *rule_lines(query.guard_of(old))])


@_feedback_options
@repeated("--file", metavar="ANCHOR", help="anchor it here instead")
@flag(
    "--drop-gone",
    help="widen each anchor whose code is gone to its file, or drop it if that is gone too; "
    "a rule is never widened",
)
@flag(
    "--accept-warnings",
    help="it is meant as it stands, so `browse` no longer asks about its safety warnings",
)
def run_confirm(args: Args, console: Output) -> None:
    """Say that a lesson helped and still holds. Anchors that moved or changed are pinned afresh.

    A person's word makes it user-confirmed. An agent's makes it verified, if it comes from another
    session, branch or author than the lesson did. A person's word also lets a fetched lesson require its
    commands in this clone before it is merged.
    """
    library = options.open_library(args, warn_of_problems=False)
    entry = library.find(args.id)
    anchors = edit.typed_anchors(library.repo, args.file)
    event = _feedback_event(entry, args, helped=True)
    if args.accept_warnings:
        event = feedback.accepting_warnings(event, entry)
    done = edit.reanchor(library, entry, anchors, dry_run=args.dry_run, drop_gone=args.drop_gone)
    lost, advice = [str(each.anchor) for each in done.lost], ", or pass --drop-gone"
    if args.drop_gone and lost:
        event = event._replace(details=event.details | {"kept": lost})
        advice = ". It is kept, since it says where the lesson's rule holds"
    given = _give_feedback(library, entry, args, event)
    for anchor, *_ in done.lost:
        how = f"`git reflect edit {entry.id} --source`" if anchor in entry.passages else "--file"
        options.warn([f"{anchor} cannot be found. Name its new place with {how}{advice}"])
    if anchors:
        options.warn(edit.rule_changes(library, entry.lesson._replace(anchors=anchors), entry))
    if entry.is_shared and entry.lesson.require_command and event.by == "person":
        guards = RuleBook.in_force(Catalog(library.repo)).guards()
        waiting = {each for guard in guards if guard.path == entry.path for each in guard.waiting}
        options.warn(f"this lets it ask agents to run {code_span(each)}" for each in waiting)
        if not args.dry_run:
            query.trust(library.repo, entry.lesson)
    rewritten, dropped = list(map(str, done.rewritten)), list(map(str, done.dropped))
    console.result({**given, "reanchored": rewritten, "dropped": dropped})
    verb = "Would confirm " if args.dry_run else "Confirmed "
    console.say(verb, Styled(entry.id, YELLOW), f", now {given['confidence']}")
    console.show(f"  anchored to {anchor}" for anchor in done.rewritten)
    console.show(f"  no longer anchored to {anchor}" for anchor in done.dropped)


@_feedback_options
def run_dispute(args: Args, console: Output) -> None:
    """Say that a lesson was wrong or did not help. It is still served, with less confidence."""
    library = options.open_library(args, warn_of_problems=False)
    entry = library.find(args.id)
    event = _feedback_event(entry, args, helped=False)
    given = _give_feedback(library, entry, args, event)
    console.result(given)
    verb = "Would dispute " if args.dry_run else "Disputed "
    console.say(verb, Styled(entry.id, YELLOW), f", now {given['confidence']}")


@options.id_argument
@option("-m", "--reason", default="", help="why it no longer holds")
@options.personal_flag
@json_flag
def run_retire(args: Args, console: Output) -> None:
    """Stop serving a lesson. Its file stays, with `status: retired`."""
    library = options.open_library(args, warn_of_problems=False)
    entry = library.find(args.id)
    reason = lesson_input.typed_text(args.reason)
    ended = list(edit.rule_changes(library, entry.lesson._replace(status="retired"), entry))
    edit.retire(library.repo, entry, reason, allow_personal=args.allow_personal)
    options.warn(ended)
    console.result({"id": entry.id, "path": entry.path, "status": "retired"})
    console.say("Retired ", Styled(entry.id, YELLOW), f"  {entry.lesson.title}")


@options.id_argument
@json_flag
def run_restore(args: Args, console: Output) -> None:
    """Serve a retired lesson again. A superseded one is unlinked from the lesson that replaced it."""
    library = options.open_library(args, warn_of_problems=False)
    entry = library.find(args.id)
    unlinked = edit.restore(library, entry)
    console.result({"id": entry.id, "path": entry.path, "status": "active", "unlinked": unlinked})
    verb = "Already active: " if library.status(entry) == "active" else "Restored "
    console.say(verb, Styled(entry.id, YELLOW), f"  {entry.lesson.title}")
    console.show(rule_lines(query.guard_of(entry)))
    console.show(f"{newer} no longer supersedes it." for newer in unlinked)


def _feedback_event(entry: Entry, args: Args, *, helped: bool) -> events.Event:
    agent = args.agent or os.environ.get("REFLECTION_AGENT") or ("unknown" if args.session else "")
    return feedback.event_for(
        args.repo, entry, helped=helped, note=args.note, agent=agent, session=args.session
    )


def _give_feedback(library: Library, entry: Entry, args: Args, event: events.Event) -> Json:
    """Record the event, and describe the lesson as it then stands."""
    earlier = [other for other in library.events if other.subject.lower() == entry.key]
    confidence = feedback_from(entry.stated_confidence, [*earlier, event]).confidence
    path = None if args.dry_run else feedback.record_event(library.repo, event, entry)
    return {"id": entry.id, "path": entry.path, "event": path, "confidence": confidence}
