"""Write our hooks and skills as a plugin, to use them in every repository without `init --agent`.

claude plugin marketplace add FOLDER && claude plugin install reflectgit@reflectgit
codex plugin marketplace add FOLDER && codex plugin add reflectgit@reflectgit
copilot plugin marketplace add FOLDER && copilot plugin install reflectgit@reflectgit
gemini extensions install FOLDER/gemini
"""

import os

from reflectgit.cli.command import Args, Output, json_flag, option
from reflectgit.setup.client_settings import plugin_files
from reflectgit.store import files


@option("folder", metavar="FOLDER")
@json_flag
def run(args: Args, console: Output) -> None:
    folder, written = os.path.abspath(args.folder), plugin_files()
    for path, text in written.items():
        files.write_text(os.path.join(folder, path), text)
    console.result({"path": folder, "files": sorted(written)})
    console.say(f"Wrote the plugin in {folder}. Install it with one of:")
    console.show(line.replace("FOLDER", folder) for line in (__doc__ or "").splitlines()[2:])
