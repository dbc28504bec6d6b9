"""jitstack record --push, against strict stand-ins for the servers."""

import base64
import gzip
import itertools
import os
import shutil
import signal
import socket
import subprocess

import pytest
import support
from support import JITSTACK, case, consumers, jitstack, run
from support.profile_servers import PATHS, pusher_of, read_pprof, serving
from support.recorder import compile_c, running, wait_for

pytestmark = pytest.mark.usefixtures("sampling")
ENVIRONMENT = os.environ | {"no_proxy": "*"}
BRIEF = "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done"
SERVICE = """
const kept = [];
function compute() { let h = 0; for (let i = 0; i < 1e6; i++) h += Math.sqrt(i); return h; }
function leak() { for (let i = 0; i < 2000; i++) kept.push(new Array(100).fill(i)); }
function nap() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30); }
for (let round = 0; round < 30; round++) { compute(); leak(); nap(); if (round % 10 === 9) gc(); } // secret source text
"""
# Long names in many different stacks, and one stack that is too deep.
VARIED = """
const names = Array.from({length: 2000}, (_, i) => `f${i}_${"x".repeat(900)}`);
const functions = names.map((name) => eval(`(function ${name}(depth) {
  if (depth) return functions[Math.random() * 2000 | 0](depth - 1) + 1;
  let h = 0; for (let i = 0; i < 2e5; i++) h += i % 7; return h; })`));
function down(depth) { return depth ? down(depth - 1) + 1 : functions[0](3); }
while (process.cpuUsage().user < 1.5e6) functions[0](60), down(1200);
"""


def push(folder, server, *arguments, **variables):
    return jitstack("record", "--push", server.url, *arguments, cwd=folder, env=ENVIRONMENT | variables)


def local_stacks(folder, sample_type):
    profiles = read_pprof({}, jitstack("convert", "-f", "pprof", cwd=folder, text=False).stdout)
    return next(each.stacks for each in profiles if each.type == sample_type)


def by_line(stacks):
    """Native frames differ where there are debug files, which pushing does not read."""
    return consumers.add_up((tuple(frame for frame in stack if frame[0] in ("compute", "leak", "nap")), value)
                            for stack, value in stacks.items())


@pytest.mark.parametrize("kind", PATHS)
def test_the_windows_of_each_event_add_up_to_the_recording(folder, kind):
    (folder / "shop.js").write_text(SERVICE)
    with serving(kind) as server:
        said = push(folder, server, "-e", "all", "--every", 0.5, "--label", "service_name=shop",
                    "--label", 'k8s.pod=a b,"c}', "--", support.node(22), "--expose-gc", "shop.js").stderr
    assert f"{len(server.requests)} profiles pushed, 0 dropped" in said
    for sample_type, frame in (("cpu:nanoseconds", ("compute", 3)), ("off_cpu:nanoseconds", ("nap", 5)),
                               ("alloc_space:bytes", ("leak", 4))):
        pushed = by_line(server.stacks(sample_type))
        assert pushed == by_line(local_stacks(folder, sample_type)) and pushed[frame,]
    last_live = [each for each in server.profiles if each.type == "inuse_space:bytes"][-1]
    assert by_line(last_live.stacks) == by_line(local_stacks(folder, "inuse_space:bytes"))

    windows = [each for each in server.profiles if each.type == "cpu:nanoseconds"]
    assert len(windows) > 1 and all(each.duration == 5e8 for each in windows[:-1])
    assert all(later.start > earlier.start + 4.9e8 for earlier, later in itertools.pairwise(windows))
    keys = ("service.name", "host.name", "k8s.pod") if kind == "otlp" else ("service_name", "hostname", "k8s_pod")
    assert [windows[0].labels[key] for key in keys] == ["shop", socket.gethostname(), 'a b,"c}']
    assert not {key for each in server.profiles for labels in each.sample_labels for key, _ in labels} & {"pid", "tid"}
    bodies = [each.raw if kind == "otlp" else gzip.decompress(each.raw) for each in server.profiles]
    assert not any(b"secret source" in body for body in bodies)
    if kind != "otlp":
        assert {each.labels["__name__"] for each in server.profiles} == {"process_cpu", "off_cpu", "memory"}
        (folder / "window.pprof").write_bytes(windows[1].raw)
        assert "Type: cpu" in consumers.go_pprof(folder / "window.pprof", "-top")
    elif shutil.which("protoc"):
        assert b'"v8js"' in run("protoc", "--decode_raw", input=windows[1].raw, text=False).stdout
    else:
        raise support.Missing("protoc is not installed: Debian has it in protobuf-compiler")


def test_a_window_goes_on_through_the_parts_of_a_recording(folder):
    (folder / "shop.js").write_text(SERVICE)
    with serving("otlp") as server:
        push(folder, server, "--last", 30, "--every", 600, "--", "sh", "-c", '"$@"; sleep 3.5; "$@"', "sh", support.node(22),
             "--expose-gc", "shop.js")
    assert len(list((folder / "jitstack.rec").glob("part-*"))) > 1 and len(server.requests) == 1
    pushed = by_line(server.stacks("cpu:nanoseconds"))
    assert pushed == by_line(local_stacks(folder, "cpu:nanoseconds")) and pushed[("compute", 3),]


def test_code_that_is_first_sampled_long_after_it_was_compiled_has_its_name(folder):
    def java_frames(stacks):
        return consumers.add_up((frame, value) for stack, value in stacks.items() for frame in stack
                                if frame[0].startswith(("java.", "jdk.", "com.sun.")))

    with serving("pyroscope") as server:
        push(folder, server, "--every", 0.5, "--", support.java(), support.PROGRAMS / "java/Hot.java", 0.1)
    pushed = java_frames(server.stacks("cpu:nanoseconds"))
    assert pushed and pushed == java_frames(local_stacks(folder, "cpu:nanoseconds"))


@pytest.mark.parametrize("kind", ["pyroscope", "otlp"])
def test_the_programs_labels_are_passed_on_up_to_a_bound(folder, kind):
    program = """require "jitstack"; 300.times { |n| Jitstack.with_labels(route: n, "bad key": 1) { sleep 0.006 } }"""
    with serving(kind) as server:
        push(folder, server, "-e", "wall", "--", support.ruby(), "-I", support.ROOT / "packaging/gem/lib", "-e", program)
    sets = [dict(labels) for each in server.profiles if each.type == "off_cpu:nanoseconds" for labels in each.sample_labels]
    routes = {labels.get("route") for labels in sets}
    assert "[other]" in routes and 100 < len(routes) <= 202 and not any("bad key" in labels for labels in sets)


def test_windows_arrive_while_a_process_runs_and_the_last_on_an_interrupt(folder):
    with serving("parca") as server, running(compile_c(folder, "spin"), 1, 300) as process, \
            running(JITSTACK, "record", "--push", server.url, "--every", 0.5, "-p", process.pid, cwd=folder,
                    env=ENVIRONMENT) as recorder:
        wait_for(lambda: len(server.requests) >= 2)
        os.killpg(recorder.pid, signal.SIGINT)
        assert recorder.wait(60) == 0
    assert server.stacks("cpu:nanoseconds").total() == local_stacks(folder, "cpu:nanoseconds").total()
    assert server.profiles[0].labels["service_name"] == "spin"


@pytest.mark.full
@pytest.mark.parametrize("kind", ["pyroscope", "otlp"])
def test_a_large_window_is_split_and_a_deep_stack_cut_to_the_servers_limits(folder, kind):
    with serving(kind) as server:
        push(folder, server, "--every", 600, "--", support.node(), "-e", VARIED)
    windows = [each for each in server.profiles if each.type == "cpu:nanoseconds"]
    assert len({each.start // 10**6 for each in windows}) == len(windows) > 1
    assert server.stacks("cpu:nanoseconds").total() == sum(sample["weight"] for sample in support.samples_of(folder))


@pytest.mark.parametrize("faults", [[429], [503, 502], ["reset"], case(False, ["hang"])], ids=str)
def test_a_passing_fault_loses_nothing(folder, faults):
    with serving("otlp", faults) as server, \
            running(JITSTACK, "record", "--push", server.url, "--every", 0.5, "--", "sh", "-c",
                    f"{BRIEF}; read _; exit 0", cwd=folder, env=ENVIRONMENT,
                    stdin=subprocess.PIPE, stderr=subprocess.PIPE) as recorder:
        wait_for(lambda: server.profiles)
        said = recorder.communicate("\n", 60)[1]
    assert "trying again" in said and "takes profiles again" in said and " 0 dropped\n" in said
    assert server.stacks("cpu:nanoseconds").total() == local_stacks(folder, "cpu:nanoseconds").total()
    assert server.requests[1][0] - server.requests[0][0] >= (2 if faults == [429] else 0.5)


def test_a_server_that_comes_back_gets_what_it_missed(folder):
    with serving("pyroscope", listening=False) as server, \
            running(JITSTACK, "record", "--push", server.url, "--every", 0.5, "--", compile_c(folder, "spin"), 1, 300,
                    cwd=folder, env=ENVIRONMENT, stderr=subprocess.PIPE) as recorder:
        assert any("trying again" in line for line in recorder.stderr)
        server.listen()
        wait_for(lambda: server.profiles)
        recorder.terminate()
        assert " 0 dropped" in recorder.stderr.read()
    assert server.stacks("cpu:nanoseconds").total() == local_stacks(folder, "cpu:nanoseconds").total()


@pytest.mark.parametrize("fault", [400, 401, 500, 307, "partial success"])
def test_a_refusal_is_counted_and_not_tried_again(folder, fault):
    with serving("otlp", [fault]) as server:
        said = push(folder, server, "--every", 600, "--", "sh", "-c", BRIEF).stderr
    assert len(server.requests) == 1 and "the profile is dropped" in said and "0 profiles pushed, 1 dropped" in said


def test_a_server_that_hangs_costs_no_sample_and_leaves_the_exit_status(folder):
    with serving("parca", itertools.repeat("hang")) as server:
        done = jitstack("record", "--push", server.url, "--every", 0.1, "--", "sh", "-c", f"{BRIEF}; exit 7", cwd=folder,
                        env=ENVIRONMENT, check=False, timeout=60)
    assert done.returncode == 7 and "0 profiles pushed" in done.stderr and ", 0 lost" in done.stderr


def test_the_death_of_the_pushing_process_is_told_at_once_and_the_recording_goes_on(folder):
    with serving("parca") as server, \
            running(JITSTACK, "record", "--push", server.url, "--every", 0.5, "--", compile_c(folder, "spin"), 1, 300,
                    cwd=folder, env=ENVIRONMENT, stderr=subprocess.PIPE) as recorder:
        wait_for(lambda: server.profiles)
        os.kill(pusher_of(recorder.pid), signal.SIGKILL)
        assert any("gets no more profiles" in line for line in recorder.stderr) and recorder.poll() is None


def test_a_server_on_this_machine_is_reached_without_a_proxy(folder):
    with serving("parca") as server, serving("parca") as proxy:
        push(folder, server, "--", "sh", "-c", BRIEF, no_proxy="", NO_PROXY="", http_proxy=proxy.url.split("+")[1])
    assert server.requests and not proxy.requests


def test_tls_is_verified(folder):
    if not shutil.which("openssl"):
        raise support.Missing("openssl is not installed")
    for name, address in (("right.pem", "127.0.0.1"), ("wrong.pem", "127.0.0.2")):
        run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-addext",
            f"subjectAltName=IP:{address}", "-keyout", name, "-out", name, cwd=folder)
    for name, trusted, count in (("right.pem", "", 0), ("wrong.pem", "wrong.pem", 0), ("right.pem", "right.pem", 1)):
        with serving("parca", certificate=folder / name) as server:
            said = push(folder, server, "--every", 600, "--", "sh", "-c", BRIEF, JITSTACK_PUSH_CA_FILE=trusted).stderr
        assert len(server.requests) == count and ("certificate" in said) != count


@pytest.mark.parametrize("variables, authorization", [
    ({"JITSTACK_PUSH_TOKEN": "t0ps3cret"}, "Bearer t0ps3cret"),
    ({"JITSTACK_PUSH_TOKEN_FILE": "token", "JITSTACK_PUSH_USER": "7"},
     "Basic " + base64.b64encode(b"7:t0ps3cret").decode())])
def test_credentials_reach_the_server_alone(folder, variables, authorization):
    (folder / "token").write_text("t0ps3cret\n")
    with serving("pyroscope", [403]) as server:
        done = push(folder, server, "--", "sh", "-c", f"{BRIEF}; env", JITSTACK_PUSH_TENANT="t3nant", **variables)
    headers = server.requests[0][1]
    assert (headers["Authorization"], headers["X-Scope-OrgID"]) == (authorization, "t3nant")
    stored = b"".join(path.read_bytes() for path in (folder / "jitstack.rec").rglob("*") if path.is_file())
    for secret in ("t0ps3cret", "t3nant", authorization):
        assert secret not in done.stdout + done.stderr and secret.encode() not in stored


def test_a_token_is_not_sent_unencrypted_unless_the_host_is_plainly_this_machine(folder):
    with serving("otlp") as server:
        server.url = server.url.replace("127.0.0.1", "[::ffff:127.0.0.1]")
        done = jitstack("record", "--push", server.url, "--", "true", cwd=folder, check=False,
                        env=ENVIRONMENT | {"JITSTACK_PUSH_TOKEN": "t0ps3cret"})
    assert done.returncode == 2 and "use https" in done.stderr and not server.requests


@pytest.mark.parametrize("arguments, cause", [
    (["--push", "URL"], "pyroscope+URL"), (["--push", "zipkin+URL"], "pyroscope+URL"),
    (["--push", "otlp+"], "must look like"), (["--push", "otlp+file:///dev/null"], "must look like"),
    (["--push", "otlp+http://127.0.0.1:99999"], "must look like"), (["--push", "otlp+URL?key=t0ps3cret"], "no query"),
    (["--push", "otlp+http://me:t0ps3cret@ADDRESS"], "no password"), (["--every", 5], "need --push"),
    (["--push", "otlp+URL", "--every", 0], "between pushes"), (["--push", "otlp+URL", "--label", "a"], "needs a value"),
    (["--push", "parca+URL", "--label", "__name__=a"], "starts with"),
    (["--push", "parca+URL", "--label", "a.b=1", "--label", "a_b=2"], "given twice")])
def test_bad_options_fail_before_the_command_starts(folder, arguments, cause):
    with serving("otlp") as server:
        address = f"127.0.0.1:{server.server_port}"
        words = [str(word).replace("URL", "http://ADDRESS").replace("ADDRESS", address) for word in arguments]
        done = jitstack("record", *words, "--", "touch", "started", cwd=folder, env=ENVIRONMENT, check=False)
    assert done.returncode == 2 and cause in done.stderr and "t0ps3cret" not in done.stderr and not list(folder.iterdir())
