"""The environment in which we run git, so that no setting of the user's changes what we read."""

import os

# Git hands these to hooks. They may be relative, and they must not reach another repository.
LOCATING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_OBJECT_VARIABLES = ("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES")

# Any other `GIT_*` variable is dropped. These say who the user is, where git and its config are,
# and how to reach a remote.
_PASSING_PREFIXES = (
    *("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_EDITOR", "GIT_REFLOG_ACTION"),
    *("GIT_EXEC_PATH", "GIT_CONFIG_", "GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_"),
    *("GIT_SSH", "GIT_SSL_", "GIT_HTTP_", "GIT_PROXY_", "GIT_ASKPASS", "GIT_TERMINAL_PROMPT"),
    *("GIT_ALLOW_PROTOCOL", "GIT_NO_LAZY_FETCH", "GIT_LFS_", "GIT_TEST_ASSUME_DIFFERENT_OWNER"),
)
# Git's defaults for the settings that change output which we parse.
_FIXED_CONFIG = (
    *("color.ui=never", "color.diff=never", "color.grep=never", "color.status=never"),
    *("diff.noPrefix=false", "diff.mnemonicPrefix=false", "diff.srcPrefix=a/", "diff.dstPrefix=b/"),
    *("diff.relative=false", "diff.interHunkContext=0", "diff.suppressBlankEmpty=false"),
    *("diff.submodule=short", "core.bigFileThreshold=512m", "i18n.logOutputEncoding=UTF-8"),
    *("log.showSignature=false", "log.follow=false", "log.showRoot=true", "log.decorate=false"),
    *("grep.lineNumber=false", "grep.column=false", "grep.patternType=basic"),
)


def git_environment(*, inherit: bool = False) -> dict[str, str]:
    """Build the environment. With `inherit`, git works on the repository that ours names."""
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_PASSING_PREFIXES)
    }
    for name in (*LOCATING_VARIABLES, *_OBJECT_VARIABLES) if inherit else ():
        if value := os.environ.get(name):
            # Git reads a relative index or list of alternates from the top of the work tree.
            as_given = name in ("GIT_INDEX_FILE", "GIT_ALTERNATE_OBJECT_DIRECTORIES")
            env[name] = value if as_given else os.path.abspath(value)
    # This is how git passes `-c` on, and the last value wins over every other source.
    fixed = " ".join(f"'{setting}'" for setting in _FIXED_CONFIG)
    env["GIT_CONFIG_PARAMETERS"] = f"{env.get('GIT_CONFIG_PARAMETERS', '')} {fixed}".lstrip()
    return env | {"GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "C"}
