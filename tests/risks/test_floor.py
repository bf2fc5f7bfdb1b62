import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflectgit.base.globs import PathSet, matches
from reflectgit.base.layout import CONFIG
from reflectgit.git.change import FileChange
from reflectgit.risks.floor import floor, surface
from reflectgit.store.settings import WEIGHTS, RiskSettings

DEFAULTS = RiskSettings()
SURFACES = {
    "auth": """src/auth/login.py AuthService.java oauth2/client.go AUTH/x.c lib/authservice.go
        OAuth2Client.ts JWTUtil.java sign_in.rb api/tokens.py ui/LoginForm.tsx .env certs/a.pem
        src/authorization.rs src/docs/auth.py src/auth/TestModeBypass.java src/2fa.ts prod.env
        app/policies/order_policy.rb initializers/devise.rb tls/handshake.go pki/certificates.go""",
    "data": """db/migrations/0001_initial.py schema.prisma q/report.SQL db/migrate/1_add.rb
        app/migrations/0007_add_test_flag.py api/user.proto db/migration/V3__add_test.sql
        alembic/versions/add_test.py db/changelog/001.xml""",
    "infra": """Dockerfile Dockerfile.test docker-compose.test.yml main.tf k8s/app.yaml Jenkinsfile
        .github/workflows/test.yml .github/workflows/docs.yml scripts/deploy.sh .gitlab-ci.yml
        charts/api/values.yaml compose.prod.yaml""",
    "build": """package.json yarn.lock pyproject.toml requirements-test.txt go.sum CMakeLists.txt
        docs/package.json app/build.gradle.kts vite.config.ts""",
    "ui": "src/components/Button.js a.vue styles/tokens.css img/login.png App.tsx",
    "test": "tests/test_auth.py a_test.go LoginTest.java a.spec.ts tests/schema.sql __tests__/a.js"
    " src/snapshots/session_store.snap",
    "docs": "docs/auth.md README.md AUTHORS src/auth/README.md docs/conf.py LICENSE.txt",
    "none": """author.py tokenizer.py src/authority.go latest.py contest.py lexer/token.go main.c
        src/build_report.py src/guide.py metadata.py db/session.py llm/token_counter.py
        chat/session.py rpc/client/session.go .github/actions/suite/expected-failures.yml
        model/tokenLimits.ts token_count.py retry_policy.go api-client/schema.ts""",
}


@pytest.mark.parametrize(
    ("path", "expected"), [(p, name) for name, paths in SURFACES.items() for p in paths.split()]
)
def test_surface(path, expected):
    assert surface(path, DEFAULTS) == expected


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


def test_team_globs_add_to_a_surface_and_only_none_takes_away():
    team = RiskSettings(paths={"auth": ("pay/**",), "ui": ("web/**",), "none": ("session/",)})
    paths = ("pay/a.py", "web/login.ts", "web/a.ts", "session/a.py")
    assert [surface(path, team) for path in paths] == ["auth", "auth", "ui", "none"]


paths = st.sampled_from(" ".join(SURFACES.values()).split())
changes = st.builds(lambda path, added: FileChange(path, added=added), paths, st.integers(0, 900))


@given(st.lists(changes), changes)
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
