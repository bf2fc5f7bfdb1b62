"""Write and update the CI configuration: `review` on every pull request, `cycle` once a week."""

import json
import os
import re
from collections.abc import Iterator
from importlib import metadata
from typing import Literal, NamedTuple

from reflectgit.base import ids
from reflectgit.base.errors import ReflectError
from reflectgit.git.repo import Repo
from reflectgit.store import places, steps
from reflectgit.store.steps import Step

Forge = Literal["github", "gitlab"]


class _File(NamedTuple):
    template: str
    path: str
    earlier: tuple[str, ...]  # the `_digest` of each version that has been released
    needs: dict[str, str]  # a pattern that an edited copy should match, and the edit if it does not


class Outdated(NamedTuple):
    """A CI file from an earlier version. It has no `steps` if a person has edited it."""

    message: str
    remedy: str
    steps: list[Step]


_LEASE = {
    "--force-with-lease": "push with `--force-with-lease`, and only if every commit on the branch "
    "is the job's own, or it can overwrite a person's commits"
}
_JOBS: dict[Forge, tuple[_File, ...]] = {
    "github": (
        _File(
            "github-review.yml",
            ".github/workflows/reflect-review.yml",
            ("a81a136bdf6aee68",),
            {"merge_group": "add the `merge_group` trigger and its range, or a merge queue stalls"},
        ),
        _File(
            "github-cycle.yml", ".github/workflows/reflect-cycle.yml", ("0366e4f28a774d06",), _LEASE
        ),
    ),
    "gitlab": (
        _File(
            "gitlab-review.yml",
            ".gitlab/reflect-review.yml",
            ("e3b3c0cd067fe986",),
            {
                r"stage:\W+\.(post|pre)": "set `stage: .post`, or the job can make a merge request "
                "pipeline that lacks your tests"
            },
        ),
        _File(
            "gitlab-cycle.yml",
            ".gitlab/reflect-cycle.yml",
            ("3077b0d1e0e6cc63",),
            {"stage:": "set `stage: .post`, which every pipeline has", **_LEASE},
        ),
    ),
}
FORGES = tuple(_JOBS)
_GITLAB_ROOT = _File("gitlab-root.yml", ".gitlab-ci.yml", ("08becac1b61c042c",), {})
_SOURCE = re.compile(r"""(?<=REFLECTGIT_SOURCE \|\| ')[^'\n]*|(?<=DEFAULT_SOURCE: ")[^"\n]*""")


def ci_steps(repo: Repo, forge: Forge, source: str = "") -> tuple[list[Step], list[str]]:
    """Plan to create or update a forge's files, and list what is left for the user to do.

    With no `source`, the jobs keep the one that they have.
    """
    if not re.fullmatch(r"[\w.+:/@=<>~\[\], -]*", source) or re.search(r"//[^/]*:[^/]*@", source):
        raise ReflectError(
            "--ci-source must be a plain pip requirement, with no password in it",
            "Put a private one in the CI variable REFLECTGIT_SOURCE",
        )
    texts = {job.path: steps.read(places.in_tree(repo, job.path)) for job in _JOBS[forge]}
    for_new = source or _source_in("".join(texts.values())) or _installed_from()
    missing = [job for job in _JOBS[forge] if not os.path.exists(repo.path(job.path))]
    planned = [step for job in missing for step in _create(repo, job, for_new)]
    notices = []
    if missing and not for_new:
        notices.append(
            "set the CI variable REFLECTGIT_SOURCE to what pip should install us from, such as git+URL@TAG"
        )
    for old in outdated(repo, forge, source):
        planned += old.steps
        if not old.steps:
            notices.append(f"{old.message}. {old.remedy}")
    if not source and planned and (kept := _source_in("".join(texts.values()))):
        notices.append(f"the jobs still install {kept}. To change that, add `--ci-source SPEC`")
    if forge == "github":
        return planned, notices

    root = places.in_tree(repo, _GITLAB_ROOT.path)
    if not os.path.exists(root):
        planned += _create(repo, _GITLAB_ROOT, "")
        notices.append(
            f"if your tests run from Auto DevOps or another file, include them in "
            f"{_GITLAB_ROOT.path}, or the merge request pipeline will pass without them"
        )
    elif wanted := [path for path in texts if path not in steps.read(root)]:
        notices.append(
            f"add {' and '.join(wanted)} to the `include` list of {_GITLAB_ROOT.path}. The jobs join "
            "your merge request or branch pipelines in the .post stage, and start none of their own"
        )
    return planned, notices


def outdated(repo: Repo, forge: Forge, source: str = "") -> Iterator[Outdated]:
    """Find the files that differ from what we would write now, by our change or for `source`."""
    for file in (*_JOBS[forge], *([_GITLAB_ROOT] if forge == "gitlab" else [])):
        if places.first_link(repo.root, file.path):
            continue
        text, template = steps.read(repo.path(file.path)), _template(file)
        if not text:
            continue
        kept, digest = _source_in(text), _digest(text)
        is_current, has_source = digest == _digest(template), source in ("", kept)
        if is_current and (has_source or file is _GITLAB_ROOT):
            continue
        if is_current or digest in file.earlier:
            new = template.replace("@SOURCE@", source or kept)
            update = steps.write(f"update {file.path}", repo.path(file.path), new)
            yield Outdated(f"{file.path} is from an earlier version", "Update it", update)
            continue
        edits = [edit for pattern, edit in file.needs.items() if not re.search(pattern, text)]
        if not has_source and file is not _GITLAB_ROOT:
            edits.append(f"have it install {source}")
        if edits:
            remedy = (
                f"By hand, {'; and '.join(edits)}. Or delete it, run "
                f"`git reflect init --ci {forge}`, and make your edits again"
            )
            yield Outdated(f"{file.path} has been edited, so it is not updated", remedy, [])


def _create(repo: Repo, file: _File, source: str) -> list[Step]:
    text = _template(file).replace("@SOURCE@", source)
    return steps.write(f"create {file.path}", repo.path(file.path), text)


def _template(file: _File) -> str:
    return places.shipped_text("templates", "ci", file.template)


def _source_in(text: str) -> str:
    return next(filter(None, _SOURCE.findall(text)), "")


def _digest(text: str) -> str:
    """Identify a file apart from its source, and from what an editor or a checkout changes."""
    lines = _SOURCE.sub("@SOURCE@", text).lstrip("\ufeff").strip().splitlines()
    return ids.digest("\n".join(line.rstrip() for line in lines))


def _installed_from() -> str:
    """The public git address that pip installed us from, pinned to its commit; else empty."""
    try:
        recorded = metadata.distribution("reflectgit").read_text("direct_url.json")
    except metadata.PackageNotFoundError:
        return ""
    origin = json.loads(recorded or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    return f"git+{url}@{commit}" if commit and re.fullmatch(r"https://[^@]+", url) else ""
