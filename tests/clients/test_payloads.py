import pytest

from reflectgit.clients import protocol
from reflectgit.clients.payloads import call_of
from reflectgit.clients.protocol import Write

PATCH = """*** Begin Patch
*** Update File: a.py
@@ def f():
 kept
-old
+new
*** Add File: b.py
+first
*** Delete File: c.py
*** End Patch"""
WRITES = (
    Write("a.py", "kept\nnew\n", "kept\nold\n"),
    Write("b.py", "first\n", is_whole_file=True),
    Write("c.py", is_whole_file=True),
)


@pytest.mark.parametrize(
    ("given", "command"),
    [
        ("git push", "git push"),
        (["git", "push", "--force"], "git push --force"),
        (["bash", "-lc", "a && b"], "a && b"),
        (["echo", "a; b"], "echo 'a; b'"),
        ([], ""),
    ],
)
def test_a_command_keeps_all_its_words(given, command):
    assert call_of("shell", {"command": given}).command == command


@pytest.mark.parametrize("value", [[], {}, [[]], [None], 1, None, True, ""])
def test_an_argument_of_any_type_is_read(value):
    for key in ("input", "command", "cmd", "patch", "edits", "file_path", "content", "cwd"):
        assert str(call_of("tool", {key: value})) == "tool"


@pytest.mark.parametrize("arguments", [{"command": PATCH}, {"input": PATCH}, PATCH])
def test_a_patch_gives_each_files_new_text(arguments):
    call = call_of("apply_patch", arguments)
    assert call.writes == WRITES
    assert call.command == ""


def test_a_shell_line_with_a_patch_in_it_is_both():
    line = f"make && apply_patch <<'END'\n{PATCH}\nEND"
    call = call_of("Bash", {"command": line})
    assert call.command == line
    assert call.writes == WRITES


def test_reads_are_told_from_writes():
    assert call_of("Read", {"file_path": "a"}).reads == ("a",)
    assert call_of("str_replace_editor", {"command": "view", "path": "a"}).command == ""
    assert call_of("Write", {"file_path": "a", "content": "x"}).writes == (
        Write("a", "x", "", True),
    )
    edits = [{"old_string": "x", "new_string": "y"}]
    assert call_of("MultiEdit", {"file_path": "a", "edits": edits}).writes == (
        Write("a", "y", "x"),
    )


@pytest.mark.parametrize(
    "name",
    [
        "mcp__github__merge_pr",
        "mcp__plugin_tools_github__merge_pr",
        "mcp_github_merge_pr",
        "github-merge_pr",
        "github-mcp-server-merge_pr",
        "MCP:github:merge_pr",
        "github/merge_pr",
    ],
)
def test_an_mcp_tool_has_one_name_in_every_client(name):
    call = call_of(name, {"title": "Fix", "number": 7, "draft": False})
    assert call.tool == "github/merge_pr"
    assert call.arguments == {"title": "Fix", "number": "7", "draft": "false"}
    assert call.is_tool("github/*")
    assert not call.is_tool("gitlab/*")


@pytest.mark.parametrize(
    ("name", "glob", "fits"),
    [
        ("my-docs-find-page", "my-docs/find-page", True),
        ("mcp_my_docs_find", "my-docs/find", True),
        ("mcp__github_old__merge", "github/*", False),
        ("MCP:merge", "github/merge", True),
        ("MCP:merge", "github/*", False),
        ("webfetch", "WebFetch", True),
    ],
)
def test_a_name_that_hides_its_server_fits_each_reading(name, glob, fits):
    assert call_of(name, {}).is_tool(glob) == fits


@pytest.mark.parametrize(
    ("tool", "arguments", "writes"),
    [
        (
            "edit_file",
            {"path": "a", "edits": [{"oldText": "x", "newText": "y"}]},
            [("a", "y", "x")],
        ),
        ("insert_after_symbol", {"relative_path": "a", "body": "y"}, [("a", "y")]),
        ("move_file", {"source": "a", "destination": "b"}, [("a",), ("b",)]),
        ("read_file", {"path": "a"}, []),
        ("create_or_update_file", {"repo": "other", "path": "a", "content": "y"}, []),
    ],
)
def test_an_mcp_tool_that_edits_a_local_file_is_an_edit(tool, arguments, writes):
    assert call_of(f"mcp__files__{tool}", arguments).writes == tuple(Write(*w) for w in writes)


@pytest.mark.parametrize("name", protocol.names())
def test_each_client_follows_the_protocol(name):
    wanted = {key for key in vars(protocol.Client) if not key.startswith("_")} | {"ABOUT"}
    if not protocol.load(name).ABOUT.has_transcripts:
        wanted -= {"transcripts", "wrote", "turns"}
    assert wanted <= set(vars(protocol.load(name)))
    about, fields = protocol.load(name).ABOUT, protocol.About.__annotations__
    assert set(vars(about)) <= set(fields)
    assert [field for field in fields if not hasattr(about, field)] == []
