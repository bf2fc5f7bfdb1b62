"""The risk floor, a function of the diff and the config alone, and the surface that a path is on."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from reflectgit.base import globs
from reflectgit.base.layout import CONFIG
from reflectgit.base.text import plural, words
from reflectgit.git.change import FileChange
from reflectgit.risks.model import Risk, Signal, counted, counted_paths
from reflectgit.store.settings import RiskSettings

# A very large diff closes this share of the gap between its score and 1.
_LARGE_SHARE = 0.5

_DESCRIPTIONS = {
    "auth": "authentication code",
    "data": "a migration, schema or SQL",
    "infra": "deployment or CI configuration",
    "build": "a manifest or lock file",
    "ui": "user interface code",
    "test": "a test",
    "docs": "documentation",
    "none": "ordinary code",
}

_AUTH = words("""
    2fa acl acls credential credentials crypto csrf htpasswd jwks jwt kerberos keycloak keystore
    ldap login logins logout mfa oauth oidc openid passkey passkeys passwd password passwords
    permission permissions rbac saml sasl secret secrets security signin signout signup sso totp
    webauthn authn authz cancan cancancan casbin certificate certificates cipher ciphers cors
    decrypt decryption devise doorkeeper encrypt encryption iam mtls pki pundit ssl tls truststore
    x509
""")
# These mean something else in a parser, a database layer or a design system.
_AMBIGUOUS_AUTH = words("session sessions token tokens")
_NOT_AUTH = words("""
    ast counter database db design grammar lex lexer llm nlp parser syntax theme themes tokenizer
    bucket budget cost count counting counts estimate estimator limit limiter limits usage
""")
# Beside these, a session is a connection or a conversation, though a token may still be a credential.
_NOT_A_LOGIN = words("""
    agent agents chat conversation debugger lsp mcp pty repl rpc terminal tmux tool tools transcript
""")
# A policy is as often about retries or caching.
_POLICY = words("guard guards policies policy")
_ABOUT_ACCESS = words("access admin role roles user")
_AUTH_ENDINGS = words("crt env jks key p12 pem pfx rego")
_AUTH_FILE_STARTS = (".env.", "id_rsa", "id_ed25519")

_DATA = words("alembic ddl flyway liquibase migrate migration migrations prisma schema schemas sql")
# Beside these words, a script's schema checks input and stores nothing.
_VALIDATING = words("client form forms tools validation validators zod")
_DATA_ENDINGS = words("avsc graphqls proto psql xsd")

_INFRA = words("""
    ansible cloudformation containerfile deploy deployment deployments docker dockerfile
    dockerignore helm helmfile infra infrastructure jenkinsfile k8s kubernetes kustomization
    kustomize nginx procfile pulumi terraform terragrunt vagrantfile
""")
_INFRA_ENDINGS = words("bicep hcl nomad tf tfvars")
_INFRA_FILES = words("""
    .drone.yml .gitlab-ci.yml .travis.yml appveyor.yml azure-pipelines.yml bitbucket-pipelines.yml
    chart.yaml cloudbuild.yaml compose.yaml compose.yml fly.toml netlify.toml serverless.yml
    skaffold.yaml vercel.json
""")
_CI_FOLDERS = (
    *(".github/workflows/", ".github/actions/", ".gitlab/ci/", ".gitea/workflows/"),
    *(".buildkite/", ".circleci/", ".ci/", "ci/"),
)

_BUILD_FILES = words("""
    .npmrc .pre-commit-config.yaml build.bazel build.sbt build.xml cargo.toml cmakelists.txt
    composer.json configure.ac conanfile.txt environment.yml gemfile go.mod go.sum go.work
    gradle.properties ivy.xml justfile makefile meson.build mix.exs npm-shrinkwrap.json
    package-lock.json package.json package.swift packages.lock.json pipfile pnpm-lock.yaml
    pnpm-workspace.yaml podfile pom.xml pubspec.yaml pyproject.toml rakefile setup.cfg setup.py
    tox.ini tsconfig.json
""")
_BUILD_ENDINGS = words("bazel bzl cabal cmake csproj gemspec gradle lock lockb lockfile mk sln")
_BUNDLERS = words("babel esbuild rollup vite webpack")

_UI = words("component components frontend style styles stylesheets ui widgets")
_STYLE_ENDINGS = words("css less sass scss styl")
_UI_ENDINGS = _STYLE_ENDINGS | words("astro htm html jsx storyboard svelte tsx vue xib")
_PICTURE_ENDINGS = words("eot gif ico jpeg jpg png svg ttf webp woff woff2")

_TEST = words("conftest e2e test testdata testing tests unittest unittests")
_TEST_FOLDERS = words("__fixtures__ __mocks__ __snapshots__ cypress spec")

_DOCS_FOLDERS = words("doc docs documentation")
_DOCS_ENDINGS = words("adoc asciidoc markdown md mdx rst")
_DOCS_FILES = words(
    "authors changelog changes contributing contributors copying licence license notice readme"
)

_WORD = re.compile(r"[kK]8[sS]|[eE]2[eE]|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def floor(
    changes: Iterable[FileChange],
    settings: RiskSettings,
    signals: tuple[Signal, ...] = (),
    bumped: tuple[str, ...] = (),
) -> Risk:
    """Score a change by its paths and size, and by what `judge` found in its lines.

    A `bumped` workflow only takes other versions of its actions, so it counts as a lock file does.
    """
    changes = counted(changes)
    paths = sorted({path for change in changes for path in counted_paths(change)})
    if not paths:
        return Risk(False, 0.0, "none", "no files changed")
    surfaces = {
        path: surface(path, settings, is_bumped=path in bumped) for path in paths if path != CONFIG
    }
    name, score, reason = _heaviest(surfaces, settings, bumped)

    if signals:
        first, others = signals[0], len(signals) - 1
        line = f"{first} (and {plural(others, 'more signal')})" if others else str(first)
        if first.weight > score:
            name, score, reason = first.surface, first.weight, line
        else:
            reason = f"{reason}; {line}"

    if CONFIG in paths:
        rules = f"{CONFIG} changes the review rules"
        least = max(settings.weights["infra"], settings.threshold)
        if score > least:
            reason = f"{reason}; {rules}"
        else:
            name, score, reason = "infra", least, f"{rules}; {reason}" if signals else rules

    lines = sum(change.added + change.deleted for change in changes)
    if lines >= settings.large_lines or len(changes) >= settings.large_files:
        size = f"a very large diff ({lines:,} lines, {len(changes):,} files)"
        reason = f"{reason}; {size}" if score else size
        score += (1 - score) * _LARGE_SHARE
    score = round(score, 6)
    return Risk(score >= round(settings.threshold, 6), score, name, reason, signals)


def surface(path: str, settings: RiskSettings, *, is_bumped: bool = False) -> str:
    """Return the heaviest surface that the built-in words or the team's globs give a path."""
    claimed = [
        name
        for name, patterns in settings.paths.items()
        if any(globs.matches(pattern, path) for pattern in patterns)
    ]
    if "none" not in claimed:
        claimed += ["build"] if is_bumped else surfaces_of(path)
    return max(claimed, key=settings.weights.__getitem__, default="none")


@lru_cache(maxsize=1 << 16)
def surfaces_of(path: str) -> list[str]:
    """List the built-in surfaces of a path. Docs and tests *about* a risky thing are only that."""
    lower = path.lower()
    *folders, name = lower.split("/")
    ending = name.rpartition(".")[2] if "." in name else ""
    parts = [word.lower() for word in _WORD.findall(path)]
    terms = {*parts, *map("".join, pairwise(parts)), *re.split(r"[^a-z0-9]+", lower)}

    pipeline = _is_ci(lower, name) or name in _INFRA_FILES or "dockerfile" in name
    manifest = _is_manifest(folders, name, ending)
    if ending in _DOCS_ENDINGS or (not pipeline and not manifest and _is_docs(folders, name)):
        return ["docs"]
    charted = terms & _INFRA or "charts" in folders or name.startswith("compose.")
    deployed = ending in _INFRA_ENDINGS or (ending in ("yml", "yaml") and bool(charted))
    if not (pipeline or manifest or deployed) and _is_test(folders, path.rpartition("/")[2]):
        return ["test"]
    if ending in _PICTURE_ENDINGS:
        return ["ui"]
    claims = {
        "auth": _is_auth(name, ending, terms),
        "data": _is_data(ending, terms) or "db/changelog/" in lower,
        "infra": pipeline or deployed or terms & _INFRA,
        "build": manifest,
        "ui": terms & _UI or ending in _UI_ENDINGS,
    }
    return [surface for surface, claimed in claims.items() if claimed]


def _heaviest(
    surfaces: dict[str, str], settings: RiskSettings, bumped: tuple[str, ...]
) -> tuple[str, float, str]:
    path = max(surfaces, key=lambda path: settings.weights[surfaces[path]], default=None)
    if path is None or (surfaces[path] == "none" and not settings.weights["none"]):
        return "none", 0.0, "no sensitive paths"
    name = surfaces[path]
    what = _DESCRIPTIONS[name]
    if name == "build" and path in bumped:
        what = "a workflow with new versions of its actions"
    elif name != "none" and name not in surfaces_of(path):
        what = f"listed as {name} in {CONFIG}"
    others = sum(other == name for other in surfaces.values()) - 1
    more = f" (and {others:,} more like it)" if others else ""
    return name, settings.weights[name], f"{path} is {what}{more}"


def _is_ci(path: str, name: str) -> bool:
    """Whether CI runs the file. An action's other YAML and JSON files are its data."""
    is_data = name.endswith((".yml", ".yaml", ".json")) and not name.startswith("action.")
    return path.startswith(_CI_FOLDERS) and not (is_data and path.startswith(".github/actions/"))


def _is_auth(name: str, ending: str, terms: set[str]) -> bool:
    if terms & _AUTH or ending in _AUTH_ENDINGS or name.startswith(_AUTH_FILE_STARTS):
        return True
    if terms & _POLICY and (terms & _ABOUT_ACCESS or name.endswith(("_policy.rb", "policy.php"))):
        return True
    if name == "ability.rb" or {"access", "control"} <= terms:
        return True
    if terms & _NOT_A_LOGIN:
        terms = terms - {"session", "sessions"}
    if terms & _AMBIGUOUS_AUTH and not terms & _NOT_AUTH and ending not in _STYLE_ENDINGS:
        return True
    return any(
        word.endswith("auth")
        or word.startswith(("authoriz", "authoris"))
        or (word.startswith("auth") and not word.startswith("author"))
        for word in terms
    )


def _is_data(ending: str, terms: set[str]) -> bool:
    if ending in ("js", "ts") and terms & _VALIDATING and not terms & {"database", "db"}:
        terms = terms - {"schema", "schemas"}
    return bool(terms & _DATA) or ending in _DATA_ENDINGS


def _is_manifest(folders: list[str], name: str, ending: str) -> bool:
    pinned = "requirements" in name or "constraints" in name or folders[-1:] == ["requirements"]
    return (
        name in _BUILD_FILES
        or ending in _BUILD_ENDINGS
        or name.endswith(".gradle.kts")
        or (pinned and ending in ("txt", "in"))
        or (".config." in name and name.partition(".")[0] in _BUNDLERS)
    )


def _is_docs(folders: list[str], name: str) -> bool:
    if name.removesuffix(".txt") in _DOCS_FILES:
        return True
    if name.endswith((".txt", ".html")):
        return bool(_DOCS_FOLDERS.intersection(folders))
    # Deeper down, `docs/` is as likely to be the code that serves documents.
    return bool(folders) and folders[0] in _DOCS_FOLDERS


def _is_test(folders: list[str], name: str) -> bool:
    """Tell a test by its folder, or by a name like `ATest.java` (not `TestModeBypass.java`)."""
    if any(_TEST.intersection(re.split(r"[^a-z0-9]+", folder)) for folder in folders):
        return True
    if name.endswith((".snap", ".golden", ".ambr")):
        return True
    if _DATA.intersection(folders):
        return False  # `0007_add_test.py` runs in production
    named = r"(?i:^(?:conftest|tests?)[._-]|[._-](?:tests?|spec|e2e)\.)"
    named += r"|[a-z0-9]Tests?\.|^Test[A-Z0-9][a-z0-9]*\."
    return bool(_TEST_FOLDERS.intersection(folders) or re.search(named, name))
