"""What a new user does: a line of an example becomes slow, and report and diff must name it first."""

import pytest
from support import case, jitstack
from support.profiles import build_example, document

pytestmark = pytest.mark.usefixtures("sampling")
# The time of some is in libraries and native code, and that of the others in the line itself.
SLOW_LINES = {
    "java library": ("Shop.java", 29, "Shop.compress", 'text.repeat(200).replaceAll("(\\\\w+)-(\\\\d+)", "$2 $1");'),
    "java loop": ("Shop.java", 29, "Shop.compress",
                  "for (long i = 1, h = 0; i < 20000000; i++) if ((h += text.length() % i) < 0) return null;"),
    "typescript library": ("shop.ts", 17, "invoice",
                           "for (let i = 0; i < 100; i++) cart = JSON.parse(JSON.stringify(cart));"),
    "typescript loop": ("shop.ts", 17, "invoice",
                        'for (let i = 0, h = 0; i < 3e6; i++) if ((h ^= cart[i % cart.length].cents) < 0) return "";'),
    "ruby library": ("shop.rb", 14, "Shop#invoice", "Marshal.load(Marshal.dump(Array.new(50, cart).flatten.map(&:dup)))"),
    "ruby loop": ("shop.rb", 14, "Shop#invoice", "i = 0; i += 1 while i < 500_000"),
}


def record(folder, command, name, seconds=1.5, rate=999):
    jitstack("record", "-F", rate, "-o", name, "--", *command, seconds, cwd=folder)
    return folder / name


@pytest.mark.parametrize("kind", [case(kind in ("java library", "typescript loop", "ruby library"), kind)
                                  for kind in SLOW_LINES])
def test_report_names_the_slow_line_first_and_diff_its_function(folder, kind):
    example, number, function, text = SLOW_LINES[kind]
    clean = record(folder / "clean", build_example(folder / "clean", example), "rec")
    slow = record(folder / "slow", build_example(folder / "slow", example, (number, text)), "rec")
    row = jitstack("report", slow, cwd=folder / "slow").stdout.splitlines()[4].split(None, 4)
    assert row[2:] == [f"{example}:{number}", function, text]
    row = jitstack("diff", clean, slow, cwd=folder / "slow").stdout.splitlines()[6].split()
    assert [row[2], *row[5:]] == ["grew", function, f"{example}:{number}"]


@pytest.mark.full
@pytest.mark.parametrize("example", ["Shop.java", "shop.ts", "shop.rb"])
def test_two_clean_runs_differ_by_nothing_beyond_noise(folder, example):
    """This holds only while the machine's other work is much the same during both."""
    command = build_example(folder, example)
    changes = document("diff", *(record(folder, command, name, 5, 199) for name in "ab"))
    assert changes["own"] and not [each for each in changes["own"] + changes["self"] if each["beyond_noise"]]
