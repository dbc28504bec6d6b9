"""The systemd unit and the Kubernetes sidecar, as far as they can be tried without systemd or a cluster."""

import os
import shutil
import signal

import pytest
import support
from support import JITSTACK, ROOT, jitstack, run
from support.profile_servers import serving
from support.recorder import compile_c, running, wait_for


def test_systemd_accepts_the_unit_and_record_its_options(folder):
    if not shutil.which("systemd-analyze"):
        raise support.Missing("systemd-analyze is not installed: Debian has it in systemd")
    unit = (ROOT / "examples/jitstack@.service").read_text()
    (folder / "jitstack@shop.service").write_text(unit.replace("/usr/bin/jitstack", str(JITSTACK)))
    assert "jitstack@" not in run("systemd-analyze", "verify", folder / "jitstack@shop.service").stderr
    [command] = [line for line in unit.splitlines() if line.startswith("ExecStart=")]
    command = command.replace("${STATE_DIRECTORY}", str(folder)).replace("%i.service", str(folder / "no-cgroup"))
    assert "no-cgroup" in jitstack(*command.split()[1:-1], check=False).stderr


def test_the_sidecars_command_finds_the_service_and_pushes(folder, sampling):
    yaml = pytest.importorskip("yaml", reason="PyYAML is not installed: Debian has it in python3-yaml")
    sidecar = yaml.safe_load((ROOT / "examples/sidecar.yaml").read_text())["spec"]["containers"][1]
    program = compile_c(folder, "spin").rename(folder / f"shop-{os.getpid()}")
    with serving("pyroscope") as server, running(program, 60):
        variables = {each["name"]: each.get("value", "shop-0") for each in sidecar["env"]} | {
            "PROGRAM": program.name, "FOLDER": str(folder / "shop"), "SERVER": server.url, "no_proxy": "*",
            "PATH": f"{JITSTACK.parent}:{os.environ['PATH']}"}
        with running(*sidecar["command"], env=os.environ | variables) as recorder:
            wait_for(lambda: "spin_for" in jitstack("report", folder / "shop", check=False).stdout)
            recorder.send_signal(signal.SIGTERM)
            assert recorder.wait(60) == 0
    assert server.profiles[0].labels.items() >= {"service_name": "shop", "pod": "shop-0"}.items()
