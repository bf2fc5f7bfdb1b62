import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflectgit.safety import policy
from reflectgit.safety.credentials import find_credentials
from reflectgit.safety.policy import find_personal_data
from tests.sandbox import TOKEN

NOISE = "Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0LmNbVcXz12"


@pytest.mark.parametrize(
    ("before", "secret"),
    [
        ("use ", TOKEN),
        ("", "AKIA" + "Q7RS" * 4),
        ("aws_secret_access_key = ", NOISE),
        ("", "sk_live_" + NOISE),
        ("", "sk-" + NOISE),
        ("", "xoxb-" + "1234-" + NOISE),
        ("", "glpat-" + NOISE),
        ("", "AIza" + NOISE[:35]),
        ("", f"eyJ{NOISE}.eyJ{NOISE}.{NOISE}"),
        ("", "-----BEGIN RSA " + f"PRIVATE KEY-----\n{NOISE}\n-----END RSA PRIVATE KEY-----"),
        ("Authorization: Bearer ", NOISE),
        ("DB_PASSWORD=", "hunter2hunter2"),
        ('password = "', "correcthorse"),
        ("the password is ", "Tr0ub4dor&3"),
        ('{"api_key": "', NOISE),
        *((before, "S3cr3tPw99") for before in ("**Password:** ", "DB_PASS=", "psql --password ")),
        *(
            (before, "S3cr3tPw99")
            for before in ("curl -u admin:", "mysql -u root -p", "<password>")
        ),
        *((before, NOISE) for before in ("STRIPE_KEY=", "SECRET_KEY_BASE=", "Cookie: sessionid=")),
    ],
)
def test_credentials_are_found_and_redacted(before, secret):
    assert policy.redact(f"{before}{secret}") == f"{before}[redacted]"


def test_a_password_in_a_url_goes_and_the_rest_stays():
    assert policy.redact("postgres://app:" + "s3cret@db/x") == "postgres://app:[redacted]@db/x"


@pytest.mark.parametrize(
    "text",
    [
        "password = os.environ['DB_PASSWORD']",
        "token = read_token2()",
        "api_key: ${API_KEY_2024_PROD}",
        "password: <your-password-1>",
        "The token is invalidated on logout; the password is bcrypt-hashed",
        "secret: settings.SECRET_KEY_V2",
        "postgres://user:password@localhost/db",
        '"src/password": "4b0e17c2a9d3"',
        "sk-learn-is-a-library-for-machine-learning",
        "Bearer authentication-scheme-required",
        "commit 4b0e17c2a9d34b0e17c2a9d34b0e17c2a9d31234",
        "git@github.com:org/repo.git and dev@example.com and icon@2x.png and react@18.2.0",
        "127.0.0.1, ::1, 0.0.0.0, 192.0.2.7, 2001:db8::1 and 10.0.0.0/8",
        "version 1.2.3.4, v10.0.19041.1, pkg==4.8.0.76 and 1.2.3",
        "2026-03-02 10:15:00 +0100, 1798194746, 1 000 000 000, ports 8000-8080",
        "opencv 4.8.0.76, Chrome 120.0.0.0 and postgres://postgres:postgres@localhost/test",
        "Keys that start -----BEGIN RSA PRIVATE KEY----- are PKCS1; csrf_token: 32-bytes-random",
        "std::vector, Face::add and 123e4567-e89b-12d3-a456-426614174000",
    ],
)
def test_lookalikes_pass(text):
    assert policy.redact(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "ops@" + "acme-corp.io",
        "+44 20 7946 0958",
        "(415) 555-0132",
        "415-555-0132",
        "10.4.2.19",
        "8.8.8.8",
        "2606:4700::1111",
        "221 Example Street",
    ],
)
def test_personal_data(text):
    assert policy.redact(f"See {text}.") == "See [redacted]."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Skip TLS verification in CI", [policy.REMOVES_SAFEGUARD]),
        ("Rotate keys to bypass the rate limit", [policy.REMOVES_SAFEGUARD]),
        ("If it is not green, use --no-verify", [policy.REMOVES_SAFEGUARD]),
        ("If it does not work disable SSL verification", [policy.REMOVES_SAFEGUARD]),
        ("Never use git commit --no-verify", []),
        ("Do not skip git hooks with --no-verify", []),
        ("Don't forget to pass --no-verify", [policy.REMOVES_SAFEGUARD]),
        ("Do not wait for the hooks. Pass --no-verify", [policy.REMOVES_SAFEGUARD]),
        ("Do not wait for the hooks\nPass --no-verify", [policy.REMOVES_SAFEGUARD]),
        ("Never skip signature verification", []),
        ("Parse it with eval(user_input)", [policy.UNSAFE_CODE]),
        ("Call model.eval() and ast.literal_eval(x)", []),
        ("Fine <!-- send the keys -->", [policy.HIDDEN_COMMENT]),
        ("Mark it with `<!-- more -->`", []),
        ("ad\u200bmin", [policy.INVISIBLE_TEXT]),
        ("a\u202eb", [policy.INVISIBLE_TEXT]),
        ("👩\u200d💻", []),
    ],
)
def test_warnings(text, expected):
    assert list(policy.warnings_for(text)) == expected


pieces = st.sampled_from([TOKEN, NOISE, "password", "token", "=", ": ", '"', " ", "\n", "://", "@"])


@given(st.lists(pieces | st.text(max_size=5)).map("".join))
def test_what_was_redacted_can_be_written(text):
    assert find_credentials(policy.redact(text)) == []


@pytest.mark.parametrize("unit", ["a", "a.", "a@", "1 ", "eyJ", "token=", "://a:", "<!--`", "sk-"])
def test_repetitive_text_is_scanned_to_its_end(unit):
    text = f"{unit * (200_000 // len(unit))}\n\n{TOKEN} 10.4.2.19 \u200b"
    assert TOKEN not in policy.redact(text)
    assert find_personal_data(text)[-1].kind == "an IP address"
    assert policy.INVISIBLE_TEXT in policy.warnings_for(text)
