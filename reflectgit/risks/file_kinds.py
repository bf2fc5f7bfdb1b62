"""Say what a file is from its name, its ending and its nearest folders."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from reflectgit.base import words

Role = Literal["source", "config", "test", "docs"]
Kinds = dict[str, str]  # by surface, the words that complete "PATH is ..."


class _Marks:
    """Pieces of a path in lower case, where `^` is its start and `$` its end.

    They are not regular expressions, since compiling so many would slow every commit.
    """

    def __init__(self, text: str) -> None:
        self.last = tuple(mark for mark in text.split() if mark.endswith("$"))
        self.others = words(text).difference(self.last)


# Endings.
_CODE = words("""
    astro c cc cjs clj cljs cpp cr cs cts cxx dart elm erl ex exs fs gleam go groovy h hpp hs java jl
    js jsx kt kts l lua m mjs ml mm mts nim nix php pl pm py r rake razor rb rs scala sol svelte swift
    ts tsx vb vim vue y zig
""")
_SOURCE = _CODE | words("bash css fish html proto ps1 scss sh sql tf zsh")
_TEMPLATES = words("ejs erb hbs j2 jinja template tmpl tpl twig")
_SETTINGS = words("cfg conf ini j2 jinja json properties template tmpl toml tpl xml yaml yml")
_DEPLOYS_WITH = _SETTINGS - {"json", "xml"} | {"bash", "ps1", "sh"}
_OUTPUT = words("csv json jsonl out stderr stdout txt xml")
_LOOKS = words("""
    css eot erb gif haml hbs htm html ico jpeg jpg less png sass scss storyboard styl svg ttf twig
    webp woff woff2 xib
""")

_UI = _Marks("/components/ /frontend/ /styles/ /ui/ /widgets/ .astro$ .jsx$ .svelte$ .tsx$ .vue$")
_LOCKS = _Marks(
    ".lock$ .lockb$ .lockfile$ .lock.json$ -lock.json$ -lock.yaml$ .sum$ shrinkwrap.json$"
)
_RECORDED = _Marks(".ambr$ .golden$ .har$ .snap$ /__snapshots__/ cassettes/")
_GENERATED = _Marks("""
    /vendor/ /third_party/ /node_modules/ /dist/ /generated/ /__generated__/ /generated. _generated.
    .generated. .gen. _gen. .pb. _pb2 .g.dart$ .designer.cs$ .lock.yml$ .min.js$ .min.css$ .map$
    .log$ openapi.json$ swagger.json$ /.beads/ /.seeds/ /.mulch/ /.changeset/ /changelog.d/
    /newsfragments/
""")
_FIXTURES = _Marks("fixtures/ /__fixtures__/ /testdata/ /test_data/ /test-data/ /snapshots/")
_LOCALES = _Marks("/i18n/ /l10n/ /lang/ /locale/ /locales/ /localization/ /translations/")
_PROSE = _Marks(".adoc$ .asciidoc$ .markdown$ .md$ .mdx$ .rdoc$ .rst$ .1$ .5$ .8$")
_TESTS = _Marks("/cypress/ /spec/ /conftest. /tests. ^/test. .spec. _spec.rb$ .stories.")
_MANIFESTS = _Marks("""
    /.npmrc$ /.pre-commit-config.yaml$ /build.sbt$ /build.xml$ /cargo.toml$ /cmakelists.txt$
    /composer.json$ /configure.ac$ /conanfile.txt$ /environment.yml$ /gemfile$ /go.mod$ /go.work$
    /gradle.properties$ /ivy.xml$ /justfile$ /makefile$ /meson.build$ /mix.exs$ /package.json$
    /package.swift$ /pipfile$ /pnpm-workspace.yaml$ /podfile$ /pom.xml$ /pubspec.yaml$ /rakefile$
    /pyproject.toml$ /setup.cfg$ /setup.py$ /tox.ini$ /tsconfig. /turbo.json$ .bazel$ .bzl$ .cabal$
    .cmake$ .csproj$ .gemspec$ .gradle$ .gradle.kts$ .mk$ .sln$ /babel.config. /esbuild.config.
    /rollup.config. /vite.config. /webpack.config.
""")
_PINS = _Marks("requirements constraints")
_CI = _Marks("""
    ^/.github/workflows/ ^/.gitea/workflows/ ^/.gitlab/ci/ ^/.buildkite/ ^/.circleci/ ^/.ci/ ^/ci/
    /.drone.yml$ /.gitlab-ci.yml$ /.travis.yml$ appveyor.yml$ /azure-pipelines.yml$ /jenkinsfile
    /bitbucket-pipelines.yml$ /cloudbuild.yaml$
""")
_DEPLOYMENT = _Marks("""
    .bicep$ .hcl$ .nomad$ .tf$ .tfvars$ /chart.yaml$ /fly.toml$ /netlify.toml$ /procfile$
    /serverless.yml$ /skaffold.yaml$ /vagrantfile$ /vercel.json$ ^/cdk/ ^/deploy/
    ^/infra/ ^/pulumi/ ^/deploy. ^/bin/deploy ^/config/deploy ^/scripts/deploy /cloudformation/
""")
_SENSITIVE = {
    ("auth", "a list of code owners"): _Marks("/codeowners$ /owners$ /owners_aliases$"),
    ("auth", "a key or certificate"): _Marks(".crt$ .jks$ .key$ .p12$ .pem$ .pfx$ /id_rsa /id_ed2"),
    ("auth", "an environment file"): _Marks(".env$ /.env.local /.env.prod /.env.stag /.env.dev"),
    ("auth", "a set of access rules"): _Marks("""
        .cedar$ .rego$ /ability.rb$ /app/policies/ _policy.rb$ .policy.ts$ .guard.ts$
        voter.php$ /sudoers /authorized_keys$ /.htaccess$ htpasswd$ /firestore.rules$ /storage.rules$
    """),
    ("data", "SQL"): _Marks(".ddl$ .psql$ .sql$"),
    ("data", "a schema"): _Marks(".avsc$ .graphqls$ .prisma$ .proto$ .xsd$ /schema.graphql$"),
    ("data", "a database schema"): _Marks("/db/schema /database/schema /drizzle/schema"),
    ("data", "a migration"): _Marks("/db/changelog/ /db/migrate/ /alembic/versions/"),
}

# Words of a name.
_TEST_FOLDERS = words("benches e2e fixtures mocks test testdata testing tests unittest unittests")
_DOCS_FOLDERS = words("doc docs documentation")
_DOCS_NAMES = words("authors changelog changes contributing copying licence license notice readme")
_LAYOUT = words("app internal lib main pkg source sources src")  # folders that say nothing
_CONTAINERS = words("containerfile dockercompose dockerfile dockerignore")
# These name a script or settings that deploy. A program with one in its path is only about that.
_DEPLOYING = words("""
    ansible charts compose deploy deployment deployments docker helm helmfile infra
    infrastructure k8s kubernetes kustomization kustomize nginx pulumi terraform terragrunt
""")

_WORD = r"[kK]8[sS]|2[fF][aA]|[xX]509|[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
# By its case, `LoginTest.java` is one, and `TestModeBypass.java` and `latest.py` are not.
_TEST_NAME = r"^tests?[_-]|[._-](?:tests?|e2e)\.|[a-z0-9]Tests?\.|^Test[A-Z0-9][a-z0-9]*\."
_LOG_NAME = (
    r"(?:change(?:log|s)|history|news|release[-_]?notes|todo|authors|contributors|version)"
    r"(?:\.(?:md|rst|txt|adoc|rdoc))?"
    r"|(?:issues|tasks|todos?|backlog|tracker|progress)\.(?:jsonl?|txt|csv|org)"
)


class _Topic(NamedTuple):
    """A kind of sensitive code, and the words that name it. Two words may be written as one."""

    surface: str
    what: str
    sure: frozenset[str]
    unsure: frozenset[str] = frozenset()  # ambiguous, so the text must bear them out
    proof: frozenset[str] = frozenset()  # which two of these do


_TOPICS = (
    _Topic(
        "auth",
        "authentication",
        words("""2fa auth devise jwk jwt kerberos ldap login logout mfa oidc openid passkey passwd password
        saml sasl signin signout signup sso totp twofactor webauthn accesstoken apitoken bearertoken
        refreshtoken sessionscontroller sessioncookie usersession"""),
        words("apikey doorkeeper identity keycloak session token"),
        words("authenticat bearer cookie credential jwt login logout oauth password"),
    ),
    _Topic(
        "auth",
        "access-control",
        words("""acl authorisation authorization authorize authorizer authz cancan cancancan casbin cors iam
        permission pundit rbac accesscontrol accesspolicy adminguard roleguard rolesguard userrole"""),
        words("ability access guard policies policy privilege role"),
        words("authoriz canactivate denied forbidden isadmin permission rbac .admin"),
    ),
    _Topic(
        "auth",
        "encryption or certificate",
        words("""certificate cipher crypto decrypt decryption encrypt encryption keystore mtls pki ssl tls
        truststore x509"""),
    ),
    _Topic("auth", "secret-handling", words("credential keychain keyring secret")),
    _Topic("auth", "security", words("csrf security")),
    _Topic(
        "data",
        "schema or migration",
        words("alembic ddl flyway liquibase migrations dbmigrate dbmigration dbschema"),
        words("migrate migration migrator schema"),
        words(
            "addcolumn altertable createtable droptable foreignkey mongoose notnull pgtable primarykey"
        ),
    ),
    _Topic("data", "database", words("sql")),
)
_SURE = frozenset().union(*(topic.sure for topic in _TOPICS))


class _File:
    def __init__(self, path: str) -> None:
        *self.folders, self.name = path.split("/")
        *inner, self.ending = self.name.lower().split(".")[1:] or [""]
        if inner and self.ending in _TEMPLATES:  # `web.yaml.erb` is what it makes
            self.ending = inner[-1] if inner[-1] in _SOURCE | _SETTINGS else self.ending
        self.marked = f"^/{path.lower()}$"
        self.folder_names = [name.lower().lstrip(".") for name in self.folders]

    def has(self, marks: _Marks) -> bool:
        return self.marked.endswith(marks.last) or any(map(self.marked.__contains__, marks.others))

    def is_manifest(self) -> bool:
        is_pinned = self.ending in ("txt", "in") and self.has(_PINS)
        return is_pinned or self.has(_MANIFESTS)

    def is_translation(self) -> bool:
        if self.ending in ("arb", "po", "pot", "resx", "strings", "xlf", "xliff"):
            return True
        if not self.has(_LOCALES):
            return False
        language = r"/(?:i18n|l\w+|translations)/[a-z]{2}(?:[-_]\w+)?[./]"
        return self.ending in _SETTINGS or bool(re.search(language, self.marked))

    def is_numbered_migration(self) -> bool:
        numbered = r"/migrat\w+/(?:.*/)?[vm]?_?\d|/alembic/versions/"
        is_near = "migrat" in self.marked or "alembic" in self.marked
        return is_near and bool(re.search(numbered, self.marked))

    def near_words(self) -> frozenset[str]:
        """List the words of the name, and of the nearest folder that says anything."""
        telling = [name for name in self.folders if name.lower() not in _LAYOUT]
        return _words_of("/".join([*telling[-1:], self.name]))


_file = lru_cache(maxsize=1 << 10)(_File)


@lru_cache(maxsize=1 << 16)
def role_of(path: str) -> Role:
    file = _file(path)
    # Deeper down, `docs/` is as likely to be the code that serves documents.
    folders = file.folder_names if file.ending in ("txt", "html") else file.folder_names[:1]
    is_prose = file.has(_PROSE) or file.name.lower().removesuffix(".txt") in _DOCS_NAMES
    is_docs = is_prose or _DOCS_FOLDERS.intersection(folders)
    if is_docs and not (file.is_manifest() or file.name.startswith(("Dockerfile", "CODEOWNERS"))):
        return "docs"
    if not _TEST_FOLDERS.isdisjoint(re.split("[/._-]", "/".join(file.folder_names))):
        return "test"
    is_named = file.has(_TESTS) or file.has(_RECORDED) or re.search(_TEST_NAME, file.name)
    if is_named and not file.is_numbered_migration():
        return "test"
    return "source" if file.ending in _SOURCE else "config"


@lru_cache(maxsize=1 << 16)
def is_bookkeeping(path: str) -> bool:
    """Whether a file only follows the work: it is recorded or generated, a lock or a changelog."""
    file = _file(path)
    if file.has(_LOCKS) or file.has(_GENERATED) or file.has(_RECORDED):
        return True
    if file.has(_FIXTURES) and file.ending not in _CODE:
        return True
    if role_of(path) == "test":
        return file.ending in _OUTPUT
    return file.is_translation() or bool(re.fullmatch(_LOG_NAME, file.name.lower()))


@lru_cache(maxsize=1 << 16)
def kinds_of(path: str) -> Kinds:
    """Say what a file is on each of its surfaces. Docs and tests about a risky thing are only that."""
    file, role = _file(path), role_of(path)
    if file.has(_LOCKS):
        return {"build": "a lock file"}
    if role == "docs":
        return {"docs": "documentation"}
    if file.is_manifest():
        return {"build": "a manifest or build file"}
    infra = _infra(file, role)
    if role == "test" and not infra:
        return {"test": "test data" if is_bookkeeping(path) else "a test"}
    if file.ending in _LOOKS or file.is_translation():
        return {"ui": "part of the user interface"}
    kinds = {"ui": "user interface code"} if file.has(_UI) else {}
    kinds |= {"infra": infra} if infra else dict(reversed(list(_topics_named(file))))
    return kinds | dict(kind for kind, marks in _SENSITIVE.items() if file.has(marks))


def kinds_by_text(path: str, text: str) -> Kinds:
    """Say what a file with a doubtful name, such as `session.py`, is shown to be by its text."""
    topics = doubtful_topics(path)
    joined = text.lower().replace("_", "").replace(" ", "") if topics else ""
    return {t.surface: f"{t.what} code" for t in topics if sum(w in joined for w in t.proof) > 1}


@lru_cache(maxsize=1 << 16)
def doubtful_topics(path: str) -> list[_Topic]:
    """List what a program may be about: an ambiguous word is near, or a sure one further up."""
    file = _file(path)
    if file.ending not in _CODE or kinds_of(path).keys() - {"ui"} or ".config." in file.name:
        return []
    near, far = file.near_words(), _words_of("/".join(file.folders))
    return [t for t in _TOPICS if t.proof and (near & t.unsure or far & t.sure)]


def _topics_named(file: _File) -> Iterator[tuple[str, str]]:
    """Yield the topics of a file's name, then of its nearest folder, then of any folder's whole name."""
    if file.is_numbered_migration():
        yield "data", "a migration"
        return  # its name says what it changes, not what it is
    is_source = file.ending in _SOURCE
    if not (is_source or file.ending in _SETTINGS) or file.folder_names[:1] == ["github"]:
        return
    places = [_words_of(file.name)]
    # A tool's settings are no part of what their folder is for.
    if not file.name.startswith(".") and ".config." not in file.name:
        whole = [name for name in file.folder_names if name.isalnum()]
        places += [file.near_words(), *map(_words_of, reversed(whole))]
    form = "code" if is_source else "configuration"
    for found in filter(_SURE.intersection, places):
        yield from ((t.surface, f"{t.what} {form}") for t in _TOPICS if found & t.sure)


def _infra(file: _File, role: Role) -> str:
    """Describe a file that runs CI or deploys. A test's own set-up does neither."""
    is_source, is_program = file.ending in _SOURCE, file.ending in _CODE
    if role == "test" and is_program:
        return ""
    in_action = file.marked.startswith("^/.github/actions/")
    if file.has(_CI) or (in_action and (is_source or file.name.startswith("action."))):
        return "a CI script" if is_source else "CI configuration"
    if role == "test" and file.folders and file.folder_names[0] not in _DEPLOYING:
        return ""
    own = _words_of(file.name)
    if own & _CONTAINERS and not is_program:
        return "container configuration"
    is_named = file.ending in _DEPLOYS_WITH and _DEPLOYING & own.union(file.folder_names)
    if is_named or file.has(_DEPLOYMENT):
        return "deployment code" if is_source else "deployment configuration"
    return ""


@lru_cache(maxsize=1 << 16)
def _words_of(name: str) -> frozenset[str]:
    """Split a name into its words, each also joined to the next and without a plural's `s`."""
    parts = [word.lower() for word in re.findall(_WORD, name)]
    found = {*parts, *map("".join, pairwise(parts))}
    if any(p.endswith("auth") or (p[:4] == "auth" and p[4:6] not in ("or", "z")) for p in parts):
        found.add("auth")
    return frozenset(found | {word.removesuffix("s") for word in found})
