"""The recordings in tests/kept, which earlier versions made."""

import tarfile

from support import TESTS

KEPT = TESTS / "kept"
NAMES = sorted(path.name.removesuffix(".tar.xz") for path in KEPT.glob("*.tar.xz"))


def unpack(name, folder):
    """Returns the paths of the perf.data, the dump and the journal."""
    folder.mkdir(exist_ok=True)
    with tarfile.open(KEPT / f"{name}.tar.xz") as archive:
        for member in archive:
            (folder / member.name).write_bytes(archive.extractfile(member).read())
        return [folder / member for member in archive.getnames() if member != "stacks.zst"]


def managed_stack(sample):
    """A sample's frames in the managed language, as far as they are in the program's own file."""
    return [f"{frame['name']} {frame['file']}:{frame.get('line')} {frame['kind']}" for frame in sample["frames"]
            if frame["runtime"] in ("jvm", "v8", "ruby") and "cart." in frame.get("file", "").lower()]
