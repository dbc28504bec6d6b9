"""What the system tests and the benchmarks share: the build, the runtimes, and running perf and jitstack."""

import functools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[2]
ROOT = TESTS.parent
PROGRAMS = TESTS / "system" / "programs"
BUILD = Path(os.environ.get("JITSTACK_BUILD", ROOT / "build")).resolve()
JITSTACK = BUILD / "jitstack"
PRELOAD = BUILD / ".libs/jitstack-preload-before-libasan.so"
RUNTIMES = Path(os.environ.get("JITSTACK_RUNTIMES", Path.home() / ".cache/jitstack/runtimes"))
STACK_COPIES = ("--call-graph", "dwarf,32768", "-z")
LARGEST_COPIES = ("--call-graph", "dwarf,65528", "-z")
# In so short a run, C2 and G1 only cost time.
QUICK_JAVAC = ("-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC")


class Missing(Exception):
    """Something that a test needs is not on this machine."""


def run(*command, check=True, **options):
    options = {"stdin": subprocess.DEVNULL} | options if "input" not in options else options
    options = {"capture_output": True, "text": True, "timeout": 300} | options
    if options["text"]:
        options["errors"] = "replace"
    done = subprocess.run([str(word) for word in command], **options)
    assert not check or done.returncode == 0, f"{shlex.join(done.args)}: {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def jitstack(*arguments, **options):
    return run(JITSTACK, *arguments, **options)


def agent(runtime):
    return jitstack("path", runtime).stdout.strip()


def node_agent():
    return ["-r", agent("node")]


def java_agent(options=""):
    return f"-agentpath:{agent('jvm')}{'=' if options else ''}{options}"


def case(usual, *values):
    """A test's parameters, which unless they are usual ones run only with --full."""
    return pytest.param(*values, marks=[] if usual else pytest.mark.full)


def records_of(path):
    """The records of a jitdump or a journal."""
    return json.loads(jitstack("dump", "--json", path).stdout)["records"]


def installed(name, program):
    """A program from scripts/install-runtimes."""
    path = RUNTIMES / name / program
    if not path.exists():
        raise Missing(f"{name} is not installed: scripts/install-runtimes {name}")
    return path


@functools.cache
def system_or_installed(program, flag, pattern, version, name):
    system = shutil.which(program)
    if system:
        done = run(system, flag)
        if re.search(pattern, done.stdout + done.stderr)[1] == str(version):
            return Path(system)
    return installed(name, f"bin/{program}")


def java(version=17):
    return system_or_installed("java", "-version", r'version "(?:1\.)?(\d+)', version, f"jdk{version}")


def node(version=None):
    """That version of Node; by default, whichever the system has."""
    if not version and shutil.which("node"):
        return Path(shutil.which("node"))
    version = version or 20
    return system_or_installed("node", "--version", r"v(\d+)", version, f"node{version}")


def ruby(version="3.1"):
    return system_or_installed("ruby", "--version", r"ruby (\d+\.\d+)", version, f"ruby{version}")


def python(version="3.11"):
    """That version of CPython; "3.14t" is the free-threaded build. Debian's is static and stripped."""
    system = Path(f"/usr/bin/python{version}")
    return system if system.exists() else installed(f"python{version}", "bin/python3")


def perf_record_command(*options, clock=True, rate=999):
    return ["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", rate, *(["-k", 1] if clock else []), *options]


def record(folder, command, *options, clock=True, rate=999, check=True):
    """Record a command into FOLDER/perf.data, with kernel callchains unless the options say otherwise."""
    perf = perf_record_command(*(options or ["-g"]), clock=clock, rate=rate)
    return run(*perf, "-o", "perf.data", "--", *command, cwd=folder, check=check)


def perf(folder, *arguments, **options):
    return run("perf", "--buildid-dir", Path(folder) / "build-ids", *arguments, cwd=folder, **options)


def convert(folder, *arguments, **options):
    """The samples of FOLDER/perf.data, and what was said on standard error."""
    done = jitstack("convert", "-f", "jsonl", *arguments, cwd=folder, **options)
    return [json.loads(line) for line in done.stdout.split("\n") if line], done.stderr


def samples_of(folder, *arguments):
    return convert(folder, *arguments)[0]


def names(sample):
    return [frame["name"] for frame in sample["frames"]]


def share(items, condition):
    """The percentage of the items that meet the condition. There must be some."""
    assert len(items) >= 20, f"only {len(items)} to judge by"
    return 100 * sum(bool(condition(item)) for item in items) / len(items)


def perf_script_samples(folder, data, *options):
    """What stock perf makes of a recording, in the shape of our JSON Lines."""
    text = perf(folder, "script", "-i", data, "--ns", "--no-inline", "-F", "tid,time,period,ip,sym", *options).stdout
    samples = []
    for block in filter(str.strip, text.split("\n\n")):
        head, *frames = block.strip("\n").split("\n")
        tid, time, weight = head.split()[:3]
        samples.append({
            "tid": int(tid),
            "time": int(time.rstrip(":").replace(".", "")),
            "weight": int(weight),
            "frames": [{"name": frame.split(None, 1)[1]} for frame in frames],
        })
    return samples


def stock_inject(folder):
    """Writes FOLDER/stock.data. With no build-ID cache, which would take three more folders for each function."""
    run("perf", "--buildid-dir", os.devnull, "inject", "--jit", "-i", "perf.data", "-o", "stock.data", cwd=folder)


def perf_lines_of(folder, data, pattern):
    """The file and line that stock perf gives each sample in some generated functions. Others' lines would take long."""
    script = ["script", "-i", data, "-G", "-F"]
    files = set(re.findall(rf" {pattern} \((.*)\)$", perf(folder, *script, "ip,sym,dso").stdout, re.M))
    text = perf(folder, *script, "ip,sym,srcline", "--dsos", ",".join(Path(file).name for file in files)).stdout
    return re.findall(rf" {pattern}\n +(\S+)", text)


def judge(script, samples, *arguments):
    """Run one of the judges, which must pass. Its verdict is printed, for pytest's -rP."""
    text = "".join(json.dumps(sample) + "\n" for sample in samples)
    print(run(sys.executable, TESTS / script, *arguments, input=text).stdout, end="")


def build_truth(language, folder, runtime, seed=1, flags="-O2", depth=None, environment=()):
    """Generate a program with a known call graph, and return the arguments that run it."""
    command = [sys.executable, TESTS / "truth/generate.py", language, folder, "--seed", seed, "--runtime", runtime]
    command += ["--depth", depth] if depth else []
    return shlex.split(run(*command, env=os.environ | {"CFLAGS": flags} | dict(environment)).stdout)


def judge_truth(folder, samples, *options):
    judge("truth/score.py", samples, folder, "--show", 2, *options)


def build_minijit(folder):
    run("cc", "-O2", "-g", "-fno-omit-frame-pointer", TESTS / "minijit/minijit.c", "-o", folder / "minijit")
    return folder / "minijit"


def judge_minijit(folder, samples, *options):
    judge("minijit/score.py", samples, folder / "phases.json", *options)


def compile_java(folder, runtime, *names):
    """Compile each NAME.java of programs/ into the folder, and return the command that starts a JVM on it."""
    sources = [next(PROGRAMS.glob(f"*/{name}.java")) for name in names]
    run(runtime.resolve().with_name("javac"), *QUICK_JAVAC, "-encoding", "UTF-8", "-d", folder, *sources)
    return [runtime, "-cp", folder]


def javac_job(folder):
    """javac's arguments for compiling the JDK's management module, of some 330 source files."""
    archive = java().resolve().parents[1] / "lib/src.zip"
    if not archive.exists():
        raise Missing("the JDK's sources are not installed: Debian has them in openjdk-17-source")
    with zipfile.ZipFile(archive) as sources:
        chosen = [n for n in sources.namelist() if n.startswith("java.management/") and n.endswith(".java")]
        sources.extractall(folder, chosen)
    (folder / "files").write_text("\n".join(name for name in chosen if "module-info" not in name))
    return ["-nowarn", "-proc:none", "--patch-module", "java.management=java.management", "-d", "classes", "@files"]


def tsc_job():
    """Node's arguments for having the TypeScript compiler check the sources of RxJS."""
    modules = installed("packages", "node_modules")
    options = ["--noEmit", "--strict", "--skipLibCheck",
               "--target", "es2020", "--moduleResolution", "node", "--types", "node"]
    return [modules / "typescript/lib/tsc.js", *options, "--typeRoots", modules / "@types", modules / "rxjs/src/index.ts"]


def rdoc_job(program, jit, *parts):
    """Has RDoc make pages for parts of Ruby's standard library. The script is that of the `rdoc` command."""
    library = run(program, "-e", "print RbConfig::CONFIG['rubylibdir']").stdout
    return [program, jit, "-e", "require 'rdoc/rdoc'; RDoc::RDoc.new.document(ARGV)", "--", "--quiet", "--force-output",
            "--force-update", "--root", library, *(path for part in parts if (path := Path(library) / part).exists())]


def remove_perf_maps(samples):
    for pid in {sample["pid"] for sample in samples}:
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
