import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflectgit.store import config
from reflectgit.store.settings import Settings
from tests.sandbox import PROJECT

CLEAN = 'format = 1\n[risk]\ngate = "block"\nthreshold = 0.7\n[risk.paths]\nauth = ["a/**", "b"]\n'


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16")),
        f"# café\n{CLEAN}".replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace(" = ", "\xa0= ").encode(),
        CLEAN.replace("risk", "Risk").replace('gate = "block"', 'GATE = "Block"').encode(),
        CLEAN.replace("0.7", '"70%"').replace('["a/**", "b"]', '"a/**, b"').encode(),
    ],
)
def test_configs_as_people_save_them(saved):
    loaded = config.parse(saved)
    risk = loaded.settings.risk
    assert loaded.problems == ()
    assert (risk.gate, risk.threshold, risk.paths) == ("block", 0.7, {"auth": ("a/**", "b")})


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('[risk]\ngate = "stop"', 2, "Use one of: warn, block"),
        (f"# pasted\n```toml\n{CLEAN}```\n", 2, "Delete the lines of the code fence"),
        ("[risk]\ngate = block", 2, "not valid TOML"),
        ("[risk]\n\nthreshold = 5", 3, "out of 10 or out of 100"),
        ("[risk.weights]\nui = true", 2, "from 0 to 1"),
        ('format = 1\ngate = "block"', 2, r"Put gate under \[risk\]"),
        ("[risk]\ntreshold = 0.2", 2, "Did you mean risk.threshold"),
    ],
)
def test_a_bad_value_names_its_line(text, line, cause):
    (problem,) = config.parse(text.encode()).problems
    assert (problem.line, problem.fault) == (line, True)
    assert re.search(cause, problem.message)


def test_good_values_count_beside_bad_and_unknown_ones():
    loaded = config.parse(b'[risk]\ngate = "block"\nthreshold = "x"\n[future]\nkey = 1')
    assert loaded.settings.risk.gate == "block"
    assert [problem.fault for problem in loaded.problems] == [True, False]


def test_the_template_states_the_real_defaults():
    template = (PROJECT / "templates/init/config.toml").read_text()
    loaded = config.parse(re.sub(r"(?m)^# (?=\[|\w+ = )", "", template).encode())
    assert loaded.problems == ()
    assert loaded.settings._replace(risk=loaded.settings.risk._replace(paths={})) == Settings()


parts = st.sampled_from([*CLEAN.split(" "), "\n", "=", "[", "]", "{", "}", ".", "nan", "1e999"])


@given(st.lists(parts).map(" ".join).map(str.encode) | st.binary())
def test_any_config_gives_usable_settings(data):
    assert 0 <= config.parse(data).settings.risk.threshold <= 1
