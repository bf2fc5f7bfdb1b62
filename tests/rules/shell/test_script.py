import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reflectgit.rules.shell import script
from reflectgit.rules.shell.matching import breaks

RUNS = {
    "npm": r"""
        npm ci
        /usr/bin/npm ci
        cd web && npm ci
        false || npm ci
        ls | npm ci &
        for a in b c; do npm ci; done
        while true; do npm ci; done
        if a; then b; else npm ci; fi
        case a in b) npm ci;; esac
        (cd web; { npm ci; })
        echo "$(npm bin)"
        echo `npm bin`
        A=$(npm bin) true
        export A="$(npm bin)"
        diff <(npm ls) a
        [[ -n $(npm ls) ]]
        ! npm ci
        'npm' ci
        n"p"m ci
        \npm ci
        n'p'\m ci
        $'npm' ci
        PM=npm; $PM ci
        CI=1 env -u A B=2 sudo -u me nohup time -p timeout -s KILL 5 command npm ci
        sh -c 'npm ci'
        bash -euo pipefail -lc "sh -c \"npm ci\""
        eval "npm" ci
        bash <<< "npm ci"
        echo npm ci | sh
        env -S "npm ci"
        ls | xargs -n 1 -I {} npm i {}
        xargs -0 sh -c 'npm i "$1"' _
        find . -name a -exec npm i {} \;
        find . -exec ls {} + -execdir npm i {} +
        npx -y npm@9 ci
        uv --quiet run --with a npm ci
        > log npm ci
        time (npm ci)
        cmd /c npm ci
    """,
    "pip install": """
        pip -q install a
        pip --proxy host install a
        python3.12 -I -m pip install a
        python -mpip install a
        uv run python -m pip install a
        .venv/bin/pip install a
    """,
    "git push --force|-f": """
        git -C web -c a=b push origin -f
        git push -uf origin
        git push --force=true
        git push > log --force
        git --no-pager push "--force" 2>&1 | tail
    """,
    "rm -rf": "rm -f -r x\nrm -fr x\nrm x -vrf\nsudo rm -r -f x",
    "gh api -X|--method DELETE": "gh api -X DELETE a\ngh api a --method=DELETE",
    "docker compose down -v": "docker compose -f a.yml down -v\ndocker --context a compose down -v",
    "git add -A|--all|.": "git add .\ngit add -A",
    "python* -m pytest": "python3 -m pytest -q",
    "kubectl delete": "kubectl -n prod delete pod a",
    "sed -i": "sed -i.bak s/a/b/ f\nsed -ni p f\nsed -E -i '' s/a/b/ f",
    "./deploy.sh prod*": "bash scripts/deploy.sh production",
    "sudo": "sudo ls",
}
DO_NOT_RUN = {
    "npm": """
        pnpm install
        grep -rn npm README.md
        echo 'npm ci; $(npm ci)'
        git commit -m "stop using npm; npm ci"
        ls # npm ci
        command -v npm
        which npm
        sudo -u npm ls
        env A=npm ls
        sh -c 'echo npm' npm
        find . -name npm
        xargs -I npm echo
        cat npm/a > npm.log
        npm_config_a=1 ls
    """,
    "pip install": "uv pip install a\npip download install\npython a.py -m pip install",
    "git push": "git log --grep push\ngit -C push status\ngit stash push\ngit -p log push",
    "git push --force|-f": "git push --force-with-lease\ngit push origin && rm -f a\ngit push -- -f",
    "git commit -n": 'git commit -m "-n"\ngit commit -mnew\ngit commit -am "-n is bad"',
    "rm -rf": "rm -r x\nrm -- -rf\nrm -r a; ls -f",
    "go test -race": "go test -run a -cover -e",
    "sed -i": "sed -e -i f\nsed -n '/-i/p' f",
    "sudo -i": "sudo sed -i s/a/b/ f",
    "npm install": "npm --silent run install",
}


def cases(table):
    return [
        (pattern, line.strip())
        for pattern, lines in table.items()
        for line in lines.strip().split("\n")
    ]


def runs(pattern, line, **options):
    return any(breaks(pattern, run) for run in script.Script(line, "/r", "/r", **options).runs)


def test_a_program_is_found_wherever_the_shell_would_run_it():
    assert [case for case in cases(RUNS) if not runs(*case)] == []


def test_and_nowhere_else():
    assert [case for case in cases(DO_NOT_RUN) if runs(*case)] == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cat <<EOF\nnpm ci\nEOF", False),
        ("cat <<'EOF'\n$(npm ci)\nEOF", False),
        ("cat <<'EOF'\n`npm ci`\nEOF", False),
        ("git commit -m \"$(cat <<'EOF'\nnpm ci\nEOF\n)\"", False),
        ("cat <<EOF\n$(npm ci)\nEOF", True),
        ("bash <<EOF\nnpm ci\nEOF", True),
        ("cat <<EOF | sh\nnpm ci\nEOF", True),
        ("cat > f <<EOF && npm ci\na\nEOF", True),
        ("cat <<EOF\na\nEOF\nnpm ci", True),
        ("sudo \\\n  npm ci", True),
        ("a && " * 3000 + "npm ci", True),
        ("cat <<'EOF'\n" + "a line\n" * 20_000 + "EOF\nnpm ci", True),
    ],
    ids=lambda value: str(value)[:30],
)
def test_lines_of_several_lines(line, expected):
    assert runs("npm", line) == expected


@pytest.mark.parametrize(
    "line",
    ["NPM ci", r'& "C:\Program Files\nodejs\npm.cmd" ci', "$a = npm ls", "cd web; npm `\n ci"],
)
def test_powershells_plain_commands(line):
    assert runs("npm", line, powershell=True)


@pytest.mark.parametrize(
    ("line", "paths"),
    [
        ("echo a > f 2>&1; echo b >> g; ls &> h < i >&2", "f g h"),
        ("cd gen && echo a > f; (cd x); echo > g", "gen/f gen/g"),
        ("sed -i 's/a/b/' f g; sed -i -e a h; sed -n p i; perl -pi -e a j", "f g h j"),
        ("ls | sudo tee -a f g", "f g"),
        ("cp a f; cp -t gen a; mv g h/; cp -r a b gen/", "f gen/a h/g g gen/a gen/b"),
        ("rm -rf f; git rm g; git checkout -- h; touch i; dd if=a of=j", "f g i j"),
        ('F=f; : > "$F"; for x in g h; do rm $x; done', "f g h"),
        ("find gen -name '*.py' -exec sed -i s/a/b/ {} +", "gen/**/*.py"),
        ("{ ls; ls; } > f; cat > g <<EOF\na > b\nEOF", "f g"),
        ("grep '>' f; echo 'rm g'; cat h; python gen.py --out i", ""),
    ],
)
def test_what_a_line_writes(line, paths):
    root = os.path.abspath("/shop")
    written = {
        os.path.relpath(t.path, root).replace(os.sep, "/")
        for t in script.Script(line, root, root).targets
    }
    assert written == set(paths.split())


@pytest.mark.parametrize(
    ("line", "is_sure"),
    [
        ("lint && commit", True),
        ("lint && a && b 2>&1 && commit", True),
        ("lint > log 2>&1 && commit | tail", True),
        ("(cd a && lint) && commit", True),
        ("sh -c 'timeout 9 lint' && commit", True),
        ("if lint; then commit; fi", True),
        ("set -euo pipefail; lint | tail; commit", True),
        ("lint || exit 1; commit", True),
        ("lint; commit", False),
        ("lint\ncommit", False),
        ("lint || commit", False),
        ("lint || true && commit", False),
        ("lint | tail && commit", False),
        ("lint & commit", False),
        ("! lint && commit", False),
        ("a || lint && commit", False),
        ("if lint; then a; else commit; fi", False),
        ("echo $(lint) && commit", False),
    ],
)
def test_what_must_have_passed_before_a_command(line, is_sure):
    found = script.Script(line, "/r", "/r").runs
    programs = [run.program for run in found]
    assert bool(found[programs.index("commit")].after >> programs.index("lint") & 1) == is_sure


PIECES = "a|git|sh -c|eval|find -exec|xargs|sed -i|cd|set|"
PIECES += "for|in|do|done|if|then|fi|<<E|E|<<<|A=|$A|-|--|\\|\0"


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*PIECES.split("|"), *"|&;()<>{}`'\"\n", "&&", "$("]), max_size=14))
def test_any_line_can_be_read(pieces):
    line = " ".join(pieces)
    root = os.path.abspath("/shop")
    assert all(os.path.isabs(run.folder) for run in script.Script(line, root, root).runs)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("g\\\nit push -f", ["git", "push", "-f"]),
        ("git pu\\\nsh 'a'\\b", ["git", "push", "ab"]),
        ("git \\\npush\\\n  -f  a", ["git", "push", "-f", "a"]),
    ],
)
def test_a_backslash_ends_no_word(line, words):
    (run,) = script.Script(line, "/", "/").runs
    assert [run.program, *run.arguments] == words
