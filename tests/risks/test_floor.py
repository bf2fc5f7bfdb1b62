import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflectgit.base.globs import PathSet, matches
from reflectgit.base.layout import CONFIG
from reflectgit.git.change import FileChange
from reflectgit.risks.floor import floor
from reflectgit.risks.model import Signal
from reflectgit.store.settings import WEIGHTS, RiskSettings

DEFAULTS = RiskSettings()
SURFACES = {
    "auth": """src/auth/login.py AuthService.java oauth2/client.go AUTH/x.c lib/authservice.go
        OAuth2Client.ts JWTUtil.java sign_in.rb api/tokens.py ui/LoginForm.tsx .env certs/a.pem
        src/authorization.rs src/docs/auth.py src/auth/TestModeBypass.java src/2fa.ts prod.env
        app/policies/order_policy.rb initializers/devise.rb tls/handshake.go pki/certificates.go
        packages/auth/src/deep/down/format.ts packages/workers-auth/src/flow.ts .github/CODEOWNERS
        docs/CODEOWNERS app/Policies/PostPolicy.php src/post.policy.ts sessions_controller.rb
        deploy/keys/prod.pem vendor/auth/x.go src/generated/login.py auth.config.ts""",
    "data": """db/migrations/0001_initial.py schema.prisma q/report.SQL db/migrate/1_add.rb
        app/migrations/0007_add_test_flag.py api/user.proto db/migration/V3__add_test.sql
        alembic/versions/add_test.py db/changelog/001.xml db/schema.rb src/db/schema/users.ts
        migrations/users.py db/migrate/2_add_password.rb""",
    "infra": """Dockerfile Dockerfile.test docker-compose.test.yml main.tf k8s/app.yaml Jenkinsfile
        .github/workflows/test.yml .github/workflows/docs.yml scripts/deploy.sh .gitlab-ci.yml
        charts/api/values.yaml compose.prod.yaml docs/Dockerfile infra/stack.ts config/deploy/web.yaml.erb
        terraform/test/main.tf .github/actions/setup/action.yml packages/auth/Dockerfile""",
    "build": """package.json yarn.lock pyproject.toml requirements-test.txt go.sum CMakeLists.txt
        docs/package.json app/build.gradle.kts vite.config.ts packages/workers-auth/package.json
        auth/go.sum deploy/requirements.txt migrations/Cargo.toml""",
    "ui": "src/components/Button.js a.vue styles/tokens.css img/login.png App.tsx"
    " lang/de/auth.php auth/locales/en.json",
    "test": "tests/test_auth.py a_test.go LoginTest.java a.spec.ts tests/schema.sql __tests__/a.js"
    " src/snapshots/session_store.snap test.js auth/fixtures/user.json e2e/Dockerfile benches/tls.rs"
    " .github/actions/x/main.test.ts migrations/users_test.go",
    "docs": "docs/auth.md README.md AUTHORS src/auth/README.md docs/conf.py LICENSE.txt"
    " packages/auth/CHANGELOG.md",
    "none": """author.py tokenizer.py src/authority.go latest.py contest.py lexer/token.go main.c
        src/build_report.py src/guide.py metadata.py db/session.py llm/token_counter.py
        chat/session.py rpc/client/session.go .github/actions/suite/expected-failures.yml
        model/tokenLimits.ts token_count.py retry_policy.go api-client/schema.ts
        packages/deploy-helpers/src/preview/api.ts packages/config/src/schema.ts .env.example
        pydantic_ai/models/test.py packages/auth/vitest.config.ts src/infrastructure/mailer.ts
        src/commands/deploy.ts .github/ISSUE_TEMPLATE/security.yml""",
}


def surface(path, settings=DEFAULTS):
    return floor([FileChange(path)], settings).surface


@pytest.mark.parametrize(
    ("path", "expected"), [(p, name) for name, paths in SURFACES.items() for p in paths.split()]
)
def test_surface(path, expected):
    assert surface(path) == expected


def test_the_heaviest_path_gives_the_reason():
    verdict = floor([FileChange("README.md"), FileChange("src/auth/login.py")], DEFAULTS)
    assert verdict == (True, 1.0, "auth", "src/auth/login.py is authentication code", ())


def test_both_sides_of_a_rename_and_deletions_count():
    assert floor([FileChange("b.py", "R", old_path="auth.py")], DEFAULTS).surface == "auth"
    assert floor([FileChange("auth.py", "D")], DEFAULTS).surface == "auth"


def test_the_store_is_left_out_but_for_a_change_to_its_config():
    lenient = RiskSettings(threshold=1.0, weights=dict.fromkeys(WEIGHTS, 0.0))
    assert floor([FileChange(".reflect/lessons/auth.md", added=9999)], DEFAULTS).score == 0
    assert not floor([FileChange(CONFIG, "A")], DEFAULTS).needs_review
    for change in FileChange(CONFIG), FileChange(CONFIG, "D"), FileChange("x", "R", "", CONFIG):
        assert floor([change], lenient).needs_review


def test_a_very_large_diff_raises_the_score():
    assert floor([FileChange("a.py", added=999)], DEFAULTS).score == 0
    assert floor([FileChange("a.py", added=600, deleted=400)], DEFAULTS)[:2] == (True, 0.5)
    assert floor([FileChange(f"{n}.sql") for n in range(50)], DEFAULTS).score == 0.95


def test_the_reason_that_decided_comes_first_and_an_idle_one_is_left_out():
    skill, login = FileChange("skills/SKILL.md", added=1200), FileChange("login.py")
    size = "a very large diff (1,200 lines, 1 file)"
    assert floor([skill], DEFAULTS)[:4] == (True, 0.55, "none", size)
    assert floor([skill, login], DEFAULTS).reason.startswith("login.py is authentication code; a")
    both = floor([skill], RiskSettings(threshold=0.55))
    assert both.reason == f"{size}; skills/SKILL.md is documentation"
    signal = Signal("auth", 1.0, "a.py", 3, "removes an access check", "access-check-removed")
    assert floor([login], DEFAULTS, (signal,)).reason.startswith("a.py:3 removes an access check; ")


@pytest.mark.parametrize(
    "path",
    [
        "uv.lock",
        "web/pnpm-lock.yaml",
        "tests/cassettes/a.yaml",
        "a/__snapshots__/b.ts.snap",
        "api/user.pb.go",
        "testdata/in.html",
        "tests/expected.json",
        "CHANGELOG.md",
        ".changeset/a.md",
        "locales/de.json",
    ],
)
def test_what_nobody_wrote_has_no_size_unless_the_team_lists_it(path):
    changes = [FileChange(path, added=5000), FileChange("a.py", added=10)]
    assert not floor(changes, DEFAULTS).needs_review
    assert "(5,010 lines" in floor(changes, RiskSettings(paths={"docs": (path,)})).reason


def test_a_change_cannot_declare_itself_generated(fresh):
    fresh.sh("echo 'big.py linguist-generated' > .gitattributes")
    fresh.sh("(echo '# @generated'; seq 1000) > big.py; git add -A")
    assert fresh.json("risk")["reason"] == "a very large diff (1,002 lines, 2 files)"


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("web/session.py", "def login(): set_cookie()", "auth"),
        ("web/session.py", "def reply(): send_message()", "none"),
        ("src/schema.ts", "pgTable(users, id.primaryKey())", "data"),
        ("src/schema.ts", "z.object(settings)", "none"),
        ("lib/token.ex", "Bearer jwt", "auth"),
        ("workers-auth/core/make.ts", "oauth(credentials)", "auth"),
    ],
)
def test_a_doubtful_name_is_judged_by_its_text_before_and_after(fresh, path, text, expected):
    fresh.sh(f"mkdir -p $(dirname {path}); echo '{text}' > {path}; git add -A")
    assert fresh.json("risk")["surface"] == expected
    fresh.sh(f"git commit -qm One; echo pass > {path}; git add -A")
    assert fresh.json("risk")["surface"] == expected


def test_team_globs_add_to_a_surface_and_only_none_takes_away():
    team = RiskSettings(paths={"auth": ("pay/**",), "ui": ("web/**",), "none": ("session/",)})
    paths = ("pay/a.py", "web/login.ts", "web/a.ts", "session/a.py")
    assert [surface(path, team) for path in paths] == ["auth", "auth", "ui", "none"]


paths = st.sampled_from(" ".join(SURFACES.values()).split())
changes = st.builds(lambda path, added: FileChange(path, added=added), paths, st.integers(0, 900))


@given(st.lists(changes, unique_by=lambda change: change.path), changes)
def test_no_file_lowers_the_score_and_order_does_not_matter(some, another):
    assert floor([*some, another], DEFAULTS).score >= floor(some, DEFAULTS).score
    assert floor(some[::-1], DEFAULTS) == floor(some, DEFAULTS)


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("src", "src/a.py", True),
        ("src/", "src2/a.py", False),
        ("a.py", "src/a.py", False),
        ("*.sql", "db/x/a.sql", True),
        ("src/*.py", "src/x/a.py", False),
        ("src/**/*.py", "src/a.py", True),
        ("src/**/*.py", "src/x/y/a.py", True),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
        ("**/" * 50 + "*a" * 50 + "b", "a/" * 50 + "a" * 200, False),
    ],
)
def test_globs(pattern, path, expected):
    assert matches(pattern, path) is expected
    assert (PathSet([path]).first(pattern) == path) is expected
