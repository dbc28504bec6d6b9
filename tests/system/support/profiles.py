"""Profiles for the tests of the outputs: JSON Lines written by hand, so that every figure is known, and the examples."""

import json
import shutil

import support
from support import ROOT, jitstack, run
from support.synthetic import Dump, Recording

PERIOD = 5_000_000
HOSTILE = b"</script>]]><b a=\"'&;\n\x1b[2J\xff\xf0\x9f\x98\x80"
CART_SOURCE = "".join(f"statement{number}();\n" for number in range(1, 101))


def java_frame(name, line, kind="compiled", tier="c2", **fields):
    file = name.rsplit(".", 1)[0].replace(".", "/") + ".java"
    frame = {"name": name, "signature": "()", "file": file, "line": line, "runtime": "jvm", "kind": kind}
    return frame | ({} if kind == "interpreted" else {"tier": tier}) | fields


def native_frame(name, module="libc.so.6", runtime="native"):
    return {"name": name, "runtime": runtime, "kind": "compiled", "module": module}


def samples(count, *frames, **fields):
    """Frames run from the root here."""
    sample = {"pid": 7, "tid": 7, "thread": "main", "event": "cpu-clock", "weight": PERIOD, "end": "root"}
    return [sample | {"frames": list(frames[::-1])} | fields] * count


def write_jsonl(path, all_samples):
    """One sample follows another by a period."""
    path.write_text("".join(json.dumps({"time": (1 + i) * PERIOD} | sample) + "\n" for i, sample in enumerate(all_samples)))
    return path


def shop_samples(total=400, parse=200):
    """1,000 samples over 5 seconds. The worker has the last second, and its process the last 50 samples."""
    start = [native_frame("start_thread"), {"name": "call_stub", "runtime": "jvm", "kind": "stub"}]
    main = [*start, java_frame("shop.Cart.main", 10, "interpreted")]
    worker = {"tid": 8, "thread": "worker-1"}
    return [
        *samples(total * 3 // 4, *main, java_frame("shop.Cart.total", 31)),
        *samples(total // 4, *main, java_frame("shop.Cart.total", 32, tier="c1")),
        *samples(parse, *main, java_frame("shop.Cart.parse", 50, "interpreted")),
        *samples(150, *main, java_frame("shop.Cart.label", 70), java_frame("java.lang.String.format", 4145, "inlined")),
        *samples(50, *main, java_frame("shop.Cart.label", 71), native_frame("write"),
                 native_frame("ksys_write", "[kernel.kallsyms]", "kernel")),
        *samples(120, *start, java_frame("shop.Cart.ship", 90), **worker),
        *samples(30, java_frame("shop.Cart.ship", 91, approximate=True), end="truncated", **worker),
        *samples(50, native_frame("compress", "libz.so.1"), pid=9, tid=9, thread="gzip"),
    ]


def uneven_samples():
    """`light` has 80% of the 1,000 samples, and 10% of their weight, whose mean is a period."""
    main = java_frame("a.B.main", 1)
    return (samples(800, main, java_frame("a.B.light", 2, tier="c1"), weight=PERIOD // 8)
            + samples(200, main, java_frame("a.B.heavy", 3), weight=PERIOD * 9 // 2, tid=8))


def write_shop(folder, name="shop.jsonl", **counts):
    (folder / "src/shop").mkdir(parents=True, exist_ok=True)
    (folder / "src/shop/Cart.java").write_text(CART_SOURCE)
    return write_jsonl(folder / name, shop_samples(**counts))


def write_hostile(folder):
    """A recording of one sample, whose function, file and thread have names that are out to break the outputs."""
    Dump(7).lines(1, 0, HOSTILE, 3).load(1, 0, HOSTILE).write(folder)
    return Recording().exec(1, 7, HOSTILE[20:]).map(1, 7).sample(5, 7, 4).write(folder)


def document(*arguments, **options):
    return json.loads(jitstack(*arguments, "--json", **options).stdout)


def folded(folder, *arguments):
    lines = jitstack("convert", "-f", "folded", *arguments, cwd=folder).stdout.splitlines()
    stacks = {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}
    assert len(stacks) == len(lines), "a stack has two lines"
    return stacks


def build_example(folder, name, planted=None):
    """Copies an example, perhaps with one more line, and returns the command that runs it, but for its seconds."""
    folder.mkdir(exist_ok=True)
    shutil.copy(ROOT / "examples" / name, folder)
    if planted:
        number, text = planted
        lines = (folder / name).read_text().splitlines(keepends=True)
        (folder / name).write_text("".join([*lines[:number - 1], text + "\n", *lines[number - 1:]]))
    if name.endswith(".rb"):
        return [support.ruby(), name]
    if name.endswith(".java"):
        run(support.java().resolve().with_name("javac"), name, cwd=folder)
        return [support.java(), "-cp", ".", "Shop"]
    run(support.node(), support.installed("packages", "node_modules/typescript/lib/tsc.js"), "--sourceMap", "--noCheck",
        "--noResolve", "--target", "es2020", "--lib", "es5", "--module", "commonjs", name, cwd=folder)
    return [support.node(), "shop.js"]
