"""Other people's recordings and dumps, from perf 3.2 on and from several architectures.

They are not part of the project. JITSTACK_PUBLIC_FILES names a folder with them and their MANIFEST.tsv.
"""

import csv
import json
import os
import re
from pathlib import Path

import pytest
from support import ROOT, jitstack, samples_of

PUBLIC = Path(os.environ.get("JITSTACK_PUBLIC_FILES", ROOT.parent / "shared/public")).resolve()
MANIFEST = PUBLIC / "MANIFEST.tsv"
ROWS = list(csv.DictReader(MANIFEST.read_text().splitlines(), delimiter="\t")) if MANIFEST.exists() else []
# perf 6.12 cannot read these. The counts are of the sample records in their decompressed streams.
COUNTED = {"fibo.compressed2.pipe.data": 547, "sleep.compressed.pipe.data": 8, "sleep.compressed2.data": 7,
           "sleep.compressed2.pipe.data": 7}


def rows(dumps):
    chosen = [pytest.param(row, id=row["file"]) for row in ROWS if row["file"].endswith(".dump") == dumps]
    return chosen or [pytest.param(None, marks=pytest.mark.skip(reason="JITSTACK_PUBLIC_FILES names no public files"))]


@pytest.mark.parametrize("row", rows(dumps=False))
def test_every_sample_is_converted_and_survives_inject(folder, row):
    path = PUBLIC / row["file"]
    expected = COUNTED.get(path.name) or int(row["samples"])
    jitstack("inject", "-i", path, "-o", folder / "perf.data")
    assert len(samples_of(folder, path)) == len(samples_of(folder)) == expected


@pytest.mark.parametrize("row", rows(dumps=True))
def test_each_dump_lists_as_described(row):
    done = jitstack("dump", "--json", PUBLIC / row["file"], check=False)
    if "must be refused" in row["note"]:
        assert done.returncode == 1 and "header is mangled" in done.stderr
        return
    totals = json.loads(done.stdout)["totals"]
    for count, kind in re.findall(r"(\d+) (loads|line tables)", row["note"]):
        assert totals[kind.replace(" ", "_")] == int(count)
    assert ("cut short" in done.stderr) == ("cut record" in row["note"])
