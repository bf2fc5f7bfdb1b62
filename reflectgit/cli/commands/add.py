"""Save a lesson. The next commit on this branch carries it.

The body comes from -m, from stdin, or from your editor. Without a TITLE, stdin or the editor gives
the whole lesson as Markdown, with front matter if you like.

An agent may run `add --draft` unasked. So with no person at a terminal, a draft opens no editor,
keeps no credential, and reads no file that git does not track.
"""

import os
import sys

from reflectgit.authoring import edit
from reflectgit.base.console import is_terminal
from reflectgit.base.errors import ReflectError, UsageError
from reflectgit.base.stdin import has_input
from reflectgit.cli import editor, lesson_options
from reflectgit.cli.command import Args, Output, flag, option, repeated
from reflectgit.lesson.model import Lesson
from reflectgit.store import markdown, places


@option("title", nargs="?", metavar="TITLE", help="the lesson in one line")
@lesson_options.field_options
@repeated("--supersedes", metavar="ID", help="a lesson that this one replaces")
@option(
    "--scope", choices=("repo", "user"), default="repo", help="user: yours alone, in every project"
)
@flag("--draft", help="keep it out of commits until it is approved")
@flag("-e", "--edit", help="open the editor in any case")
def run(args: Args, console: Output) -> None:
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
    fields = lesson_options.fields(args)
    fields |= {"supersedes": lesson_options.listed(args.supersedes)} if args.supersedes else {}
    body = lesson_options.body(args)
    # Given a title, don't wait on a pipe that its owner may never close.
    if body is None and not is_terminal(sys.stdin) and (args.title is None or has_input(wait=2)):
        body = lesson_options.read_stdin()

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
        if is_unattended or not editor.is_available(repo):
            command = "git reflect add --draft" if args.draft else "git reflect add"
            raise UsageError("the lesson needs a title", f"Run `{command} 'TITLE' -m 'BODY'`")
        template = places.shipped_text("templates", "lesson.md")
        with editor.edited(repo, markdown.rewrite(template, fields, body or None)) as text:
            saved = save(text, {})
    elif args.title:
        saved = save(markdown.write(fields, body or ""), {})
    else:
        saved = save(body or "", fields)
    lesson_options.announce("Drafted" if args.draft else "Added", saved, args, console)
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
