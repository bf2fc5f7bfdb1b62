"""What common programs do, as tables. To teach the rules a new program, add a row.

A row's key is a program, or a program and its subcommand. Commas join several keys.
"""

from reflectgit.base import words


def _table(text: str) -> dict[str, frozenset[str]]:
    """Read rows of `KEYS: WORDS`. A line with no colon goes on with the row above."""
    rows: dict[str, str] = {}
    for line in text.strip().split("\n"):
        keys, _, listed = line.rpartition(":")
        row = keys.strip() or next(reversed(rows))
        rows[row] = rows.get(row, "") + listed
    return {key: words(listed) for row, listed in rows.items() for key in row.split(", ")}


# The options that take a value. Where a program is listed, its other options take none. For the
# rest, the word after an option may be its value or not.
TAKE_A_VALUE = _table("""
    git: -C -c --git-dir --work-tree --namespace --config-env
    git commit: -m -F -C -c -t --message --file --author --date --fixup --squash --trailer
    git tag, git stash, git merge, git notes: -m -F -s -X -u --message --file
    git push: -o --push-option --repo --receive-pack --exec
    git checkout, git switch: -b -B -c -C --create --orphan
    git log, git show, git diff: -n -S -G -L --grep --author --since --until
    grep, egrep, git grep: -e -f -A -B -C -m -d --include --exclude --exclude-dir --regexp
    sed, gsed: -e -f -l --expression --file
    awk, gawk: -f -v -F -i
    perl, ruby: -e -E -I -M -r
    rg: -e -f -g -t -T -A -B -C -m -r --glob --iglob --type --type-not --regexp
    make, gmake: -C -f -I -o -W --directory --file
    gradle, gradlew: -x -p -b -c -I --exclude-task --project-dir --tests
    rsync: -e -f --exclude --include --exclude-from --include-from --files-from --filter
    cp, mv, ln: -t -S --target-directory
    install: -t -m -o -g --target-directory
    touch: -d -r -t
    truncate: -s -r
    sort: -o -k -t -T -S --output
    curl: -o -X -H -d -u -F -A -e -b -c -m -w -T -x --output --request --header --data
    rm, tee:
""")
TAKE_NONE = words(
    "-q -v -y -h -g --quiet --silent --verbose --yes --help --version --global --offline"
)
# Their long options have one dash, so `-run` is not `-r -u -n`.
NEVER_JOIN = words("go find java javac terraform tofu gcc clang openssl ffmpeg xcodebuild pwsh")
# The rest of the word is their value, as in `-i.bak` and `-uno`. The next word never is.
ATTACHED = _table("""
    sed, gsed, perl, ruby: -i
    git commit: -u -S
""")
# The spellings of one option. Any of these long ones may be cut short, as in `--forc`.
SHORTEST_OPTION = len("--forc")
SAME_OPTIONS = _table("""
    git push: --force|-f --delete|-d --all|--branches --set-upstream|-u --dry-run|-n
        --force-with-lease --force-if-includes --mirror --tags --no-verify
    git commit: --no-verify|-n --signoff|-s --all|-a --amend --dry-run
    git add: --all|-A --force|-f --update|-u
    git clean: --force|-f
    git reset: --hard
    rm: --recursive|-r|-R --force|-f
""")
# What else gives a push one of its options: another option, or the start of a refspec.
PUSH_IMPLIES = {"--force": ("--mirror", "+"), "--delete": ("--mirror", "--prune", ":")}

# The options with which a run does nothing. For any other program that is `--dry-run`, which
# npm keeps for itself while it runs a script all the same.
DRY_RUNS = _table("""
    git push, git add, git rm, git mv, git clean, git prune, rsync, just, ninja, rake: -n --dry-run
    git apply: --check --stat --numstat
    make, gmake: -n -q --dry-run --just-print --recon --question
    gradle, gradlew: -m --dry-run
    task: -n -l --dry --list --summary
    go build, go test, go generate: -n -list
    pytest: --collect-only --co
    cargo test: --no-run
    jest: --listTests
    npm run, npm run-script, npm test, npm start:
""")
# For these `-h` asks for help. For `du` and `shutdown` it does not.
SHORT_HELP = words("git gh npm pnpm yarn bun pip pip3 uv cargo go make pytest docker kubectl")
# The options after an operand of these are for another program.
HAND_ON = _table("ssh, python, python3, node, ruby, docker run, docker exec, kubectl exec:")
# The words and options that make a subcommand only list or show.
LISTINGS = _table("""
    git stash, git worktree, git notes: list show
    git branch, git tag: -l --list --show-current --contains --merged --points-at
    git remote, git submodule: show get-url status summary
    git config: get list -l --list --get --get-all --get-regexp
    gh release, gh secret, gh variable, gh workflow: list view
""")
# So do these, with no operand and no other options.
BARE_LISTINGS = _table("""
    git branch, git tag, git remote, git submodule: -a -r -v -vv -n --all --remotes --sort
""")

# `pnpm lint` is `pnpm run lint`, unless the word is one of the program's own commands.
OWN_COMMANDS = _table("""
    pnpm, yarn, bun: add audit bin cache config create dedupe dlx exec help i import info init
        install link list login ls outdated pack patch prune publish rebuild remove rm run set store
        uninstall unlink up update upgrade version view why workspace workspaces x
""")
OWN_COMMANDS["pnpm"] |= words("deploy env fetch setup")
OWN_COMMANDS["bun"] |= words("build pm test")
RUN_SCRIPT = words("run run-script")
NPM_SCRIPTS = words("test start stop restart")  # the only ones that npm runs without `run`
# Each operand is a target, in any order.
MANY_TARGETS = words("make gmake gradle gradlew mvn mvnw rake task ninja")
# `a:b` is a task of the group `a`.
GROUP_TASKS = words("rails rake bundle npm pnpm yarn bun task composer php artisan")

# Each wrapper, with its options that take a value.
WRAPPERS = _table("""
    env: -u -C --unset --chdir
    sudo, doas: -u -g -h -p -C -D -R -T -U -r -t --user --group --chdir
    time: -f -o --format --output
    timeout, gtimeout: -s -k --signal --kill-after
    nohup, command, builtin, setsid, caffeinate, busybox, corepack, unbuffer, chronic, coproc, {:
    exec: -a
    nice, ionice, watch: -n -c --adjustment --interval
    stdbuf: -i -o -e
    flock: -w -E --timeout
    xargs: -I -n -P -d -E -L -s -a -J --max-args --max-procs --delimiter --arg-file
    npx, bunx, pnpx, npm exec, npm x, pnpm dlx, yarn dlx, bun x: -p -w --package --workspace
        --prefix
    pnpm exec, yarn exec: -C -F --dir --filter --cwd
    uv run, uvx, uv tool run: -p -w --python --with --with-requirements --with-editable --from
        --extra --group --only-group --no-group --package --project --directory --env-file --index
    poetry run, pipenv run, pdm run, hatch run, rye run, pixi run, bundle exec, mise exec, mise x:
        -C -e
    pipx run: --spec --python
    conda run, mamba run, micromamba run: -n -p --name --prefix --cwd
    rtk, rtk proxy, rtk err, rtk test, rtk summary, cross-env, direnv exec:
    asdf exec, rbenv exec, pyenv exec, devbox run, fnm exec: --using
    dotenv, dotenv run, dotenvx run, env-cmd, op run: -e -f -v -c --file --env-file --account
    doppler run, infisical run: -p -c --project --config --env --path
    aws-vault exec: -d -t --duration --region
    volta run: --node --npm --pnpm --yarn --env
    xvfb-run: -n -s -e -f -w --server-args --server-num
""")
OPERANDS_FIRST = {"timeout": 1, "gtimeout": 1, "flock": 1, "direnv": 1, "aws-vault": 1}
COMMAND_OPTIONS = {"nix": ("-c", "--command")}  # the rest of the words are a command
HIDE_STATUS = words("xargs watch setsid coproc")
SHELLS = words("sh bash zsh dash ksh ash fish")
# After one of these, the rest is a line for a shell.
LINE_OPTIONS = _table("""
    env: -S --split-string
    npx: -c --call
    su: -c --command
    flock: -c
    nix-shell: --run --command
""")
WINDOWS_SHELLS = _table("""
    cmd: /c /k //c
    pwsh, powershell: -c -command
""")
FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
# With any other test, which files `find` finds is not known.
FIND_PLAIN = words("-name -iname -type -print -print0 -delete")

# They spell out or copy text, so what they print is written by hand. Another program generates.
COPY_TEXT = words("""
    echo printf cat tee sed gsed awk gawk head tail grep cut tr sort uniq : true exec gc type foreach
""")
# They show the files that they are given. For the second group, the first operand is no file.
READERS = words(
    """cat bat head tail less more nl tac cut sort uniq diff od xxd hexdump strings base64
    get-content gc type"""
)
SEARCHERS = words("grep egrep fgrep rg ag sed gsed awk gawk jq yq select-string sls")
GIT_READERS = words("show diff blame cat-file")
# Their operands are paths, even with no slash.
TAKE_PATHS = words("rm rmdir mv cp cat touch chmod chown")
CACHES = words("__pycache__ .pytest_cache .mypy_cache .ruff_cache .DS_Store")

# The options that give a message's subject, a paragraph of it, and a file that holds its text.
_GH_OPTIONS = ("-t", "--title", "--subject"), ("-b", "--body"), ("-F", "--body-file")
_GLAB_OPTIONS = ("-t", "--title"), ("-d", "--description"), ()
MESSAGES: dict[str, tuple[tuple[str, ...], ...]] = {
    "git commit": ((), ("-m", "--message"), ("-F", "--file")),
    **dict.fromkeys(("gh pr create", "gh pr new", "gh pr edit", "gh pr merge"), _GH_OPTIONS),
    **dict.fromkeys(("glab mr create", "glab mr update"), _GLAB_OPTIONS),
}

REMOVERS = words("rm unlink rmdir shred")
COPIERS = words("cp install ln rsync mv")
EDITORS = words("sed gsed perl ruby awk gawk")  # in place, with an option
OUTPUT_OPTIONS = {
    "curl": ("-o", "--output"),
    "wget": ("-O", "--output-document"),
    "sort": ("-o", "--output"),
}
