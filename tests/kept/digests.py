#!/usr/bin/python3 -B
"""Renews digests.txt, or writes the outputs that it is made from, with the build that $JITSTACK_BUILD names.

    digests.py renew
    digests.py write FOLDER
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))
from support import outputs  # noqa: E402


def all_outputs():
    return sorted(item for name in outputs.NAMES for item in outputs.make_outputs(name).items())


def renew():
    outputs.DIGESTS.write_text("".join(f"{outputs.digest(data)}  {name}\n" for name, data in all_outputs()))


def write(folder):
    for name, data in all_outputs():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["renew"]:
            renew()
        case ["write", folder]:
            write(Path(folder))
        case _:
            sys.exit(__doc__)
