"""The README and the manual: their commands work, their links lead somewhere, and their messages are the real ones.

A command is taken from its page, its placeholders are filled in, and a shell runs it in a folder that has what the pages
speak of: app.jar, app.js, app.rb, a recording, and so on. Each needs a row in RUN or NOT_RUN, unless it only names options.
"""

import contextlib
import functools
import gzip
import os
import re
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
import support
from support import BUILD, JITSTACK, ROOT, jitstack, manual, run
from support.backtraces import hanging, make_core, trouble
from support.recorder import compile_c, running, wait_for

# They share one workshop.
pytestmark = pytest.mark.xdist_group("manual")

# Each app spends its time in a function named `invoice`: for $APP_SECONDS, after it has made the file `up`.
APP_FILES = {
    "App.java": """public class App {
        public static void main(String[] arguments) throws Exception {
            Shop.invoice(Shop.fillCart());
            new java.io.File("up").createNewFile();
            Shop.main(new String[] {System.getenv("APP_SECONDS")});
        }
    }""",
    "app.js": """function invoice() { return Array.from({ length: 2000 }, Math.random).sort().join(); }
        for (const end = Date.now() + 1000 * process.env.APP_SECONDS; Date.now() < end; ) invoice();""",
    "app.rb": """ARGV.replace(["0"]); load "examples/shop.rb"
        File.write("up", ""); Shop.new.run(Float(ENV["APP_SECONDS"]))""",
    "app.py": """import os, time
def invoice(): return sorted(str(i) for i in range(2000))
end = time.time() + float(os.environ["APP_SECONDS"])
while time.time() < end: invoice()""",
    "package.json": '{"scripts": {"test": "node app.js"}}',
    "Gemfile": 'gem "puma"',
    "config/puma.rb": 'bind "unix://puma.socket"',
    "config.ru": 'Thread.new { load "app.rb"; Process.kill("INT", $$) }; run ->(_) { [200, {}, []] }',
    # Or perf would copy every program into its cache.
    ".perfconfig": "[record]\nbuild-id = no-cache\n",
}
APP_SECONDS, SERVICE_SECONDS = "0.3", "300"

PLACEHOLDERS = [
    (r"(?<=-d )\d+|(?<=sleep )\d+", APP_SECONDS),
    (r"(?<=-p )\d+|\bPID\b", "$PID"),
    (r"\bCORE\b", "core"),
    (r"/var/tmp\b", "$PWD"),
    (r"/mnt/image\b", "/"),
    (r"\bpgrep ", "pgrep --session 0 "),  # only what the test has started
    (r"(?m)^(.*) &$", rf"APP_SECONDS={SERVICE_SECONDS} \1 &\nuntil [ -e up ]; do kill -0 $!; sleep 0.02; done"),
]


@dataclass
class Outcome:
    folder: Path
    printed: str  # on both streams
    pid: int  # what stood for PID
    shell_pid: int  # which a lone command inherits

    def read(self, name):
        content = (self.folder / name.replace("PID", str(self.pid))).read_bytes()
        return (gzip.decompress(content) if name.endswith(".gz") else content).decode()


def prints(pattern):
    return lambda outcome: re.search(pattern, outcome.printed)


def writes(name, pattern):
    return lambda outcome: re.search(pattern, outcome.read(name))


def records(name, function="invoice"):
    """The recording has that function, with a line."""
    def check(outcome):
        stacks = jitstack("convert", "--split", "line", name, cwd=outcome.folder).stdout
        return re.search(rf"\b{function} \(\S+:\d+\)", stacks)
    return check


def leaves_a_journal(outcome):
    return "invoice" in jitstack("dump", outcome.folder / f"jit-{outcome.shell_pid}.journal").stdout


def maps_the_service(outcome):
    return wait_for(lambda: re.search(r"(?m)^\w+ \w+ .*java\.lang\.String", outcome.read("/tmp/perf-PID.map")))


def builds(name):
    return lambda outcome: os.access(outcome.folder / name, os.X_OK)


# A pattern for the command; what it needs beyond the workshop's files; and what must hold once it has succeeded.
RUN = [
    (r"jitstack record -- \./tiny_jit", None, records("jitstack.rec", "spin")),
    (r"jitstack record -- (java|node|ruby|bundle|python3) ", None, records("jitstack.rec")),
    (r"jitstack record -e (wall|alloc|alloc,live) -- (java|node) ", None, records("jitstack.rec")),
    (r"jitstack record -e live -d \S+ -p \$PID", "service", prints(r"\d+ samples?, 0 lost")),
    (r"jitstack record -d \S+ -p \$PID", "service", records("jitstack.rec")),
    (r"(?s).* bundle exec puma &\n.*jitstack record ", None, records("jitstack.rec")),
    (r"(?s).* &\n.*jitstack ctl \$! stop", None, records("perf.data")),
    (r"(\w+=\".*\" )?perf record .* (app\.\w+|npm test)$", None, records("perf.data")),
    (r"(java|node|ruby) .*jitstack path.* app\.\w+$", None, leaves_a_journal),
    (r"LD_PRELOAD=.* python3 app\.py$", None, leaves_a_journal),
    (r"jitstack report( -n 0)?$", None, prints(r"Hottest lines of your code.*\n.*\n.*% .* Shop\.java:\d+ ")),
    (r"jitstack annotate '", None, prints(r"\d+ +24 +\.map\(item -> String\.format")),
    (r"jitstack diff -o diff\.html j", None, writes("diff.html", "<title>jitstack.rec.1 → jitstack.rec")),
    (r"jitstack diff baseline", None, prints("Nothing changed beyond noise")),
    (r"jitstack convert -o profile\.html$", None, writes("profile.html", "<title>jitstack.rec</title>")),
    (r"jitstack convert -o flamegraph\.svg$", None, writes("flamegraph.svg", r"<title>Shop\.invoice \(")),
    (r"jitstack convert -o baseline\.jsonl\.gz$", None, writes("baseline.jsonl.gz", '"name": "Shop.invoice"')),
    (r"jitstack convert -f jsonl$", None, prints('"name": "Shop.invoice"')),
    (r"jitstack inject .*-o perf\.jit\.data$", None, lambda outcome: list(outcome.folder.glob("perf.jit.data.jit/*"))),
    (r"perf report -i perf\.jit\.data$", None, prints(r"Shop\.invoice")),
    (r"jitstack perfmap -o /tmp/perf-\$PID\.map ", "dump", maps_the_service),
    (r"jcmd \$PID (JVMTI\.agent_load .* perfmap|Compiler\.perfmap)$", "service", maps_the_service),
    (r"jcmd \$PID GC\.run$", "service", prints("executed successfully")),
    (r"jitstack dump (--check )?jit-\$PID\.dump$", "dump", prints(r"\b(loads=[1-9]|departures=0)")),
    (r"jitstack ctl \$PID start$", "paused service", prints(r"recording: \d+ bytes so far")),
    (r"jitstack bt (--symfs \S+ )?core$", "java core", prints(r"Trouble\.main\S* at Trouble\.java:50")),
    (r"jitstack bt -p \$PID$", "hanging ruby", prints("was stopped for")),
    (r"gdb .* node core$", "js core", prints(r"main \[\w+\] \(\)\s+at \S*trouble\.js:40")),
    (r"lldb .* ruby -c core$", "ruby core", prints(r"Object#save at \S*trouble\.rb:9")),
    (r"jitstack path --musl ruby$", None, prints(r"musl/jitagent\.so")),
    (r"jitstack doctor$", None, prints(r"(ok|limited) +perf events ")),
    (r"jitstack --version$", None, prints(r"jitstack \d+\.\d+")),
    (r"cc .* examples/tiny_jit\.c ", None, builds("tiny_jit")),
    (r"cc .* examples/hottest_line\.c ", None, builds("hottest_line")),
    (r"\./hottest_line jitstack\.rec$", None, prints(r"\.java:\d+ has \d+ of \d+ stacks")),
]

NOT_RUN = [
    (r"autoreconf |\./configure |make ", "it is the build itself; test_install.py configures and installs"),
    (r"(\w+=\S+ )?(scripts/(test|lint|fuzz)|\.ci/run)", "it runs the tests or the linters"),
    (r"scripts/(demo|package|install-)", "it installs packages, and builds"),
    (r"(\w+=\S+ )?tests/kept/digests\.py ", "it rewrites a file of the tree; test_kept_outputs.py makes the same outputs"),
    (r"(JITSTACK_EARLIER_BUILD=\S+ )?tests/bench/", "the benchmarks take minutes"),
    (r"sudo |apt ", "it changes the machine, or needs a password"),
    (r"docker ", "it needs Docker and an image; test_attach.py attaches across namespaces"),
    (r"jitstack record .*--(children|cgroup)", "it needs such a service; test_following.py makes them"),
    (r"jitstack report --time 14:", "it needs a recording of that time; test_soak.py finds a spike by the clock"),
    (r"jitstack record .*--push ", "it needs a server; test_push.py has stand-ins"),
    (r"perf record .*--(switch-events|off-cpu) ", "it needs tracing rights, or BPF; test_waits.py converts such files"),
    (r"jitstack record (-- \./ruby-for-musl|-p .* -of puma)", "it needs a runtime for musl; test_musl.py has one"),
    (r"tar -xzf jitstack-", "it needs the tarball; test_standalone.py builds and unpacks it"),
    (r".* gunicorn shop:app", "it needs a WSGI application; tests/system/python has one for Gunicorn"),
    (r"coredumpctl ", "it needs systemd to have caught a core"),
    (r"node -r jitstack-agent |ruby -rjitagent ", "it needs a package of scripts/package to be installed"),
]

# A synopsis, or the name of a command with some of its options. Ours are held against --help.
ONLY_NAMES_OPTIONS = re.compile(
    r"jitstack diff -o diff\.html|"
    r"jitstack \w+ .*\[-.*|jitstack \w+( \$PID| -f jsonl| -\S+)*|go tool pprof|perf list [a-z ]+|"
    r"(perf|jhsdb) [\w-]+( -\S+( \d+| dwarf\S*)?)*|(java|node|ruby)( -\S+)+")


def filled_in(command):
    line = re.sub(r"(?<=jitstack dump )(--check )?FILE", r"\1jit-PID.dump", command.line)
    for placeholder, value in PLACEHOLDERS:
        line = re.sub(placeholder, value, line)
    return replace(command, line=line)


def row_for(table, command):
    return next((row for row in table if re.match(row[0], command.line)), None)


BLOCKS = [(page, [filled_in(command) for command in block]) for page in manual.PAGES for block in manual.blocks(page)]
COMMANDS = [(page, command) for page, block in BLOCKS for command in block]


def blocks_to_run():
    """A command that several pages give runs once, with the output that any of them shows."""
    shown = {command.line: command for _, command in COMMANDS if command.shown}
    seen = set()
    for page, block in BLOCKS:
        fresh = [shown.get(each.line, each) for each in block if each.line not in seen and row_for(RUN, each)]
        seen |= {each.line for each in fresh}
        if fresh:
            yield pytest.param(fresh, id=f"{page.stem}: {fresh[0].line.splitlines()[0]}")


def beside(program, name):
    """Debian may give a runtime's tool only under a name with its version."""
    found = sorted(program.resolve().parent.glob(f"{name}*"))
    if not found:
        raise support.Missing(f"there is no {name} beside {program}")
    return found[0]


def write_tools(folder):
    """The programs, and the libraries as pkg-config finds them once they are installed."""
    java, ruby = support.java(), support.ruby()
    npm = shutil.which("npm") or support.installed("node20", "bin/npm")
    programs = {"jitstack": JITSTACK, "java": java, "jcmd": beside(java, "jcmd"), "node": support.node(), "npm": npm,
                "python3": support.python(), "ruby": ruby, "bundle": beside(ruby, "bundle")}
    folder.mkdir()
    for name, program in programs.items():
        (folder / name).symlink_to(program)
    for name in ("jitstack", "jitstack-writer"):
        (folder / f"{name}.pc").write_text(f"Name: {name}\nDescription:\nVersion: 0\nCflags: -I{ROOT}/include\n"
                                           f"Libs: -L{BUILD}/.libs -l{name}\n")


def environment(folder, **more):
    # Debian's lldb looks for its Python module in the wrong place.
    modules = Path(shutil.which("lldb") or "/usr/bin/lldb").resolve().parents[1].glob("lib/python3*/dist-packages")
    return os.environ | {
        "PATH": f"{folder}/tools:{os.environ['PATH']}", "PKG_CONFIG_PATH": f"{folder}/tools", "HOME": str(folder),
        "XDG_CACHE_HOME": str(folder / "cache"), "PYTHONPATH": ":".join(map(str, modules)), "APP_SECONDS": APP_SECONDS,
        "TMPDIR": str(folder), "JAVA_TOOL_OPTIONS": f"-Djava.io.tmpdir={folder}",
        "npm_config_update_notifier": "false", "DEBUGINFOD_URLS": "", "LD_LIBRARY_PATH": f"{BUILD}/.libs"} | more


@pytest.fixture(scope="module")
def workshop(sampling, tmp_path_factory):
    """The files that every command may use, among them a recording of app.jar that also stands for stock perf's."""
    folder = tmp_path_factory.mktemp("manual")
    write_tools(folder / "tools")
    for name in ("config", "cache"):
        (folder / name).mkdir()
    for name, text in APP_FILES.items():
        (folder / name).write_text(text + "\n")
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "Shop.java").symlink_to(ROOT / "examples/Shop.java")
    run(beside(support.java(), "javac"), "-d", "classes", "App.java", "Shop.java", cwd=folder)
    run(beside(support.java(), "jar"), "cfe", "app.jar", "App", "-C", "classes", ".", cwd=folder)
    jitstack("record", "-F", 999, "-o", "recording", "--", "java", "-jar", "app.jar", cwd=folder, env=environment(folder))
    (folder / "up").unlink()
    yield folder
    shutil.rmtree(folder)


def furnish(folder, workshop):
    for path in workshop.iterdir():
        (folder / path.name).symlink_to(path)
    for name in ("jitstack.rec", "jitstack.rec.1", "."):
        shutil.copytree(workshop / "recording", folder / name, copy_function=os.link, dirs_exist_ok=True)


@functools.cache
def shared_core(workshop, language):
    folder = workshop / f"{language}-core"
    folder.mkdir()
    return make_core(folder, trouble(folder, language))[0]


@contextlib.contextmanager
def supplied(need, folder, workshop):
    """Yields what stands for PID."""
    if need in ("service", "paused service"):
        agent = [support.java_agent("paused")] if need == "paused service" else []
        variables = environment(folder, APP_SECONDS=SERVICE_SECONDS)
        with running("java", *agent, "-jar", "app.jar", cwd=folder, env=variables) as service:
            wait_for((folder / "up").exists)
            yield service.pid
    elif need == "hanging ruby":
        with hanging(folder, trouble(folder, "ruby", flags=["--yjit"])) as (process, _):
            yield process.pid
    elif need == "dump":
        yield int(next(folder.glob("jit-*.dump")).stem.removeprefix("jit-"))
    else:
        if need:
            (folder / "core").symlink_to(shared_core(workshop, need.removesuffix(" core")))
        yield 0


def run_in_shell(command, folder, pid):
    """Output goes to a file, since perf would send its data down a pipe."""
    with open(folder / "printed", "w+", errors="replace") as printed:
        with running("bash", "-ec", command.line, cwd=folder, env=environment(folder, PID=str(pid)),
                     stdin=subprocess.PIPE, stdout=printed, stderr=printed) as shell:
            shell.communicate(command.typed, timeout=120)
        printed.seek(0)
        outcome = Outcome(folder, printed.read(), pid, shell.pid)
    assert shell.returncode == 0, f"{command.line}\n{outcome.printed}"
    return outcome


def places(text):
    """The lines of the `trouble` programs that a backtrace has."""
    return set(re.findall(r"(?i)\btrouble\.\w+:\d+", text))


@pytest.mark.parametrize("block", blocks_to_run())
def test_a_command_does_what_its_page_says(folder, workshop, block):
    furnish(folder, workshop)
    for command in block:
        _, need, check = row_for(RUN, command)
        (folder / "up").unlink(missing_ok=True)
        with supplied(need, folder, workshop) as pid:
            try:
                outcome = run_in_shell(command, folder, pid)
                assert check(outcome), f"{command.line}\n{outcome.printed}"
                assert places(command.shown) <= places(outcome.printed)
            finally:
                support.remove_perf_maps([{"pid": pid}])


def test_every_command_is_run_or_has_a_reason_not_to_be():
    unknown = [f"{page.name}: {command.line}" for page, command in COMMANDS
               if not (row_for(RUN + NOT_RUN, command) or ONLY_NAMES_OPTIONS.fullmatch(command.line))]
    assert not unknown, "add a row to RUN or NOT_RUN for:\n" + "\n".join(unknown)
    used = [row_for(RUN + NOT_RUN, command) for _, command in COMMANDS]
    assert not [row[0] for row in RUN + NOT_RUN if row not in used], "no page has these any more"


def test_the_options_and_scripts_that_the_pages_name_exist():
    help_of = functools.cache(lambda name: jitstack(name, "--help").stdout)
    for page, command in COMMANDS:
        for name, arguments in re.findall(r"\bjitstack (\w+)((?:(?! -- )[^\n)])*)", command.line):
            for option in re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", arguments.split("$(")[0]):
                assert option == "--help" or re.search(rf" {option}\b", help_of(name)), f"{page.name}: {command.line}"
            assert help_of(name).startswith("Usage:")
    for page in manual.PAGES:
        for path in re.findall(r"(?<![\w/.])(?:scripts|tests|examples|\.ci)/[\w./@-]*\w", page.read_text()):
            assert (ROOT / path).exists(), f"{page.name}: {path}"


def test_links_lead_to_files_and_headings_and_from_the_readme_to_every_page():
    reached, broken = [ROOT / "README.md"], []
    for page in reached:
        for link in filter(lambda link: "://" not in link, manual.links(page)):
            path, _, anchor = link.partition("#")
            target = (page.parent / path).resolve() if path else page
            if not target.exists() or (anchor and anchor not in manual.anchors(target)):
                broken.append(f"{page.name}: {link}")
            elif target.suffix == ".md" and target not in reached:
                reached.append(target)
    assert not broken
    assert set(reached) == {*manual.PAGES, ROOT / "CHANGELOG.md"}


def test_each_message_in_troubleshooting_is_in_the_source():
    sources = [path.read_text() for name in ("agent", "common", "convert") for path in (ROOT / name).rglob("*.c")]
    comment, character, strings = r"/\*.*?\*/", r"'(?:[^'\\]|\\.)+'", r'(?:"(?:[^"\\\n]|\\.)*"\s*(?:PRI\w+\s*)?)+'
    tokens = re.findall(f"{comment}|{character}|({strings})", "".join(sources), re.S)
    texts = [re.sub(r'"\s*(PRI\w+\s*)?"', "", token) for token in tokens if token]
    table = manual.rows(ROOT / "docs/troubleshooting.md", "Message", "Cause and remedy")
    assert len(table) > 40 and all(manual.spans(cell) for cell, _ in table)
    patterns = [re.escape(message).replace(r"\.\.\.", r"%\S+") for cell, _ in table for message in manual.spans(cell)]
    assert not [pattern for pattern in patterns if not any(re.search(pattern, text) for text in texts)]


def test_other_programs_say_what_troubleshooting_quotes(folder):
    failing = {"java": [support.java(), "-agentpath:/missing/libjitagent.so", "-version"],
               "node": [support.node(), "-r", "/missing/jitagent.node", "-e", "0"],
               "ruby": [support.ruby(), "-r", "/missing/jitagent.so", "-e", "0"],
               "perf": [compile_c(folder, "no_perf"), "perf", "record", "-e", "cpu-clock", "-o", "perf.data", "true"]}
    table = manual.rows(ROOT / "docs/troubleshooting.md", "Message", "From", "Cause and remedy")
    assert {program for _, program, _ in table} == set(failing)
    for cell, program, _ in table:
        said = run(*failing[program], cwd=folder, check=False)
        assert any(message in said.stdout + said.stderr for message in manual.spans(cell)), said
