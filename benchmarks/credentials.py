"""Count the credential scan's errors on made-up cases, and list what it flags in real texts.

Each FILE is JSON Lines. All the strings of a line are scanned as one text.
"""

import argparse
from pathlib import Path
from time import process_time

from benchmarks import further_credentials
from benchmarks.stores import read_lines
from reflectgit.safety.credentials import find_credentials, without_credentials
from tests.safety import credential_cases
from tests.safety.credential_cases import cases

SEEDS = range(1, 21)  # the tests use 0
HOSTILE_UNITS = (
    *("a", "a1-", "token=", "password ", "key", "://a:", "mysql -x ", "login a ", "cookie "),
    *("password='", "echo a | sudo -S ", "bearer ", "eyJ", "-u ", "a" * 25 + "1B ", "key=a.", "\n"),
)


def error_rates() -> None:
    for name, tables in (("tested", credential_cases), ("further", further_credentials)):
        secret = [case for seed in SEEDS for case in cases(tables.CREDENTIALS, seed)]
        harmless = [case for seed in SEEDS for case in cases(tables.HARMLESS, seed)]
        missed = sum(
            any(value in without_credentials(text) for value in values if len(value) > 5)
            for text, values in secret
        )
        refused = sum(bool(find_credentials(text)) for text, _ in harmless)
        print(
            f"{name}: {missed / len(secret):.1%} of {len(secret) // len(SEEDS)} missed, "
            f"{refused / len(harmless):.1%} of {len(harmless) // len(SEEDS)} wrongly refused"
        )


def flagged(file: Path) -> None:
    rows = read_lines(file)
    texts = ["\n".join(item for item in row.values() if isinstance(item, str)) for row in rows]
    found = [(text, spans) for text in texts if (spans := find_credentials(text))]
    print(f"{file}: {len(found)} of {len(texts):,} flagged")
    for text, spans in found:
        for kind, start, end in spans:
            print(f"  {kind}: {text[max(0, start - 40) : start]!r} {text[start:end][:40]!r}")


def growth() -> None:
    def seconds(unit: str, size: int) -> float:
        text = unit * (size // len(unit))
        started = process_time()
        find_credentials(text)
        return process_time() - started

    ratios = {unit: seconds(unit, 80_000) / seconds(unit, 20_000) for unit in HOSTILE_UNITS}
    worst = max(ratios, key=ratios.__getitem__)
    print(f"4 times the hostile text takes at most {ratios[worst]:.1f} times as long ({worst!r})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
    files = parser.parse_args().files
    error_rates()
    for file in files:
        flagged(file)
    growth()


if __name__ == "__main__":
    main()
