"""Go over up to ten results again, violations and surprises first."""

from reflectgit.base.console import DIM, Styled
from reflectgit.base.text import one_line
from reflectgit.cli import learning_options
from reflectgit.cli.command import Args, Output, change_flags, flag
from reflectgit.learning import predictions
from reflectgit.learning.display import NO_RESULTS, data, episode_row


@learning_options.category_filter
@flag("--mark", help=f"let these rest for {predictions.REST_DAYS} days")
@change_flags
def run(args: Args, console: Output) -> None:
    args.dry_run |= not args.mark
    with learning_options.writing(args) as writer:
        items = predictions.to_replay(writer.evidence, args.category or "")
        writer.mark("replay", "results", items)
    console.result({"items": data(items)})
    for episode in items:
        resolution = episode.resolution
        notes = {
            "reasoning": episode.prediction.reasoning,
            "actual": resolution.actual,
            "cause": resolution.cause,
            "consequence": resolution.consequence,
        }
        console.show([episode_row(episode)])
        for label, text in notes.items():
            if text:
                console.say(Styled(f"  {label}: ", DIM), one_line(text))
    if not any(episode.scored for episode in writer.evidence.episodes):
        console.show(NO_RESULTS)
    elif not items:
        console.say(f"Nothing that was not replayed within {predictions.REST_DAYS} days.")
