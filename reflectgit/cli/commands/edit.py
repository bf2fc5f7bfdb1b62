"""Change a lesson in your editor, or set the fields that the options name.

The next commit on this branch carries the change, or `git reflect commit` does.
"""

from reflectgit.authoring import edit
from reflectgit.cli import editor, lesson_options, options
from reflectgit.cli.command import Args, Output, option
from reflectgit.lesson import lesson_file


@options.id_argument
@option("--title", help="a new title")
@lesson_options.field_options
def run(args: Args, console: Output) -> None:
    library = options.open_library(args, warn_of_problems=False)
    fields, body = lesson_options.fields(args), lesson_options.body(args)
    entry = library.find(args.id, broken=not fields and body is None)
    before = edit.source_to_change(args.repo, entry)
    allowed = {"allow_personal": args.allow_personal, "allow_credential": args.allow_credential}
    if fields or body is not None or args.allow_credential:
        # A title that was the body's heading must not go with the body.
        fields = fields if body is None else {"title": entry.lesson.title, **fields}
        text = lesson_file.rewrite(before, fields, body)
        saved = edit.edit(args.repo, entry, text, **allowed)
    else:
        with editor.edited(args.repo, before) as text:
            saved = edit.edit(args.repo, entry, text, **allowed)
    changed = text != before or edit.source_of(args.repo, entry) != before
    lesson_options.announce("Edited" if changed else "Left", saved, args, console)
