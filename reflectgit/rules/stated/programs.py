"""What is known about the usual programs and libraries."""

from reflectgit.base.text import words

# Their first argument is any name that a project chose.
TASK_RUNNERS = words("make just rake task npx bunx uvx gradle gradlew mvn rails nx turbo")
WITH_SUBCOMMANDS = words("""
    git gh glab npm pnpm yarn bun deno pip pip3 pipx uv poetry pipenv pdm hatch conda mamba cargo
    rustup go docker podman docker-compose kubectl helm terraform tofu pulumi aws gcloud az brew apt
    apt-get dnf yum gem bundle composer dotnet mix flutter dart swift alembic prisma ruff biome mise
    systemctl pre-commit vercel fly flyctl heroku wrangler firebase supabase cdk serverless bazel jj
    svn hg next vite expo pod dbt nix playwright golangci-lint
""")
_OTHERS = words("""
    python python2 python3 node ts-node tsx ruby php perl java pytest unittest tox nox jest vitest
    mocha cypress rspec phpunit mypy pyright flake8 pylint black isort eslint prettier tsc rubocop
    gofmt rustfmt shellcheck clang-format cmake ctest ninja gcc clang grep egrep rg ripgrep ag ack
    find fd sed awk cat ls cd rm rmdir mv cp dd chmod chown kill pkill killall sudo curl wget ssh scp
    rsync psql mysql sqlite3 redis-cli dropdb jq vim nano tmux virtualenv twine webpack
    ansible-playbook xcodebuild sleep
""")
PROGRAMS = TASK_RUNNERS | WITH_SUBCOMMANDS | _OTHERS
# These name a program only where their place or what follows says so.
ALSO_ENGLISH = words("""
    make just task go find cat kill black node next fly mix bundle gem pod dart swift hatch rails
    sleep turbo ninja serverless
""")
SUBCOMMANDS = words("""
    add am amend apply audit auth bisect branch build cache check checkout cherry-pick ci clean
    clippy clone close commit compose config create db delete deploy destroy dev diff down downgrade
    drain drop exec fetch filter-branch fix fmt format freeze gc generate get grep i import init
    install issue kill link lint lock log login merge migrate mod mv pack plan pop pr prune publish
    pull push rebase release remove repo reset restart restore revert rm rmi rollout run s3 scale
    stash start state status stop submodule switch sync system tag test tidy uninstall up update
    upgrade vet volume worktree pip venv
""")
# Each runs the command that follows it.
WRAPPERS = words("""
    uv uvx poetry pipenv pdm hatch npx bunx bundle python python3 sudo env time timeout xargs mise
    pnpm yarn conda nohup
""")
PACKAGE_MANAGERS = words("npm pnpm yarn bun pip pip3 poetry pipenv pdm uv conda")
# Teams pick these over a twin, so "it's pnpm, not npm" chooses, and lays no blame.
PREFERRED = PACKAGE_MANAGERS | {"docker compose", "python3", "./gradlew", "./mvnw", "tofu"}

LIBRARIES = words("""
    lodash underscore axios jquery momentjs dayjs httpx urllib urllib3 aiohttp pandas polars numpy
    pickle pytz pydantic styled-components enzyme redux pathlib argparse optparse
""")

SAME_PROGRAMS = (("pip", "pip3"), ("python", "python3"), ("grep", "egrep"), ("rg", "ripgrep"))
# For each start of a command, the words that mean the same after it.
SAME_WORDS = {
    "git push": ("--force|-f", "--delete|-d"),
    "git add": ("-A|--all", "-u|--update", "-f|--force"),
    "git commit": ("--no-verify|-n", "-a|--all", "-s|--signoff"),
    "git clean": ("-f|--force",),
    "git checkout": ("-f|--force",),
    "git rebase": ("-i|--interactive",),
    "rm": ("-r|-R|--recursive", "-f|--force"),
    "sed": ("-i|--in-place",),
    "chmod": ("-R|--recursive",),
    "curl": ("-k|--insecure",),
    "npm": ("install|i|add", "-g|--global", "test|t"),
    "pnpm": ("install|i", "-g|--global"),
    "pip": ("-U|--upgrade", "-e|--editable"),
    "docker compose down": ("-v|--volumes",),
    "docker-compose down": ("-v|--volumes",),
    "docker system prune": ("-a|--all",),
    "terraform": ("-auto-approve|--auto-approve",),
}
# The commands that an option belongs to, when it is named alone.
OWNERS = {
    "--no-verify": ("git commit", "git push"),
    "--amend": ("git commit",),
    "--no-gpg-sign": ("git commit",),
    "--hard": ("git reset",),
    "--force": ("git push",),
    "--force-with-lease": ("git push",),
    "--legacy-peer-deps": ("npm",),
    "--break-system-packages": ("pip",),
    "-auto-approve": ("terraform",),
}
# A project has one of each group, so "we use pnpm" rules the others out.
RIVALS = (
    {"npm": "npm", "pnpm": "pnpm", "yarn": "yarn", "bun": "bun install"},
    {"uv": "", "poetry": "poetry", "pipenv": "pipenv", "pdm": "pdm", "": "pip install"},
)
# Each group does one job, so a choice within it holds for whatever purpose is given.
TWINS = (
    words("npm pnpm yarn bun"),
    words("pip pip3 uv poetry pipenv pdm conda mamba virtualenv"),
    words("docker podman"),
    words("black ruff isort flake8 pylint"),
    words("eslint prettier biome"),
    words("mypy pyright"),
    words("jest vitest mocha"),
    words("grep rg ripgrep ag ack"),
    words("find fd"),
    words("terraform tofu"),
)
# "Don't push" is usually about the moment.
EVERYDAY = words("""
    commit push add test tests build lint check fmt format dev start run up pytest jest vitest mypy
    tsc ruff eslint make tox rspec
""")
# Each has uses in a pipe or a script that its replacement lacks.
FILTERS = words("cat grep egrep sed awk head tail find ls echo cd")
LOOKS = words("status diff log show ls")
