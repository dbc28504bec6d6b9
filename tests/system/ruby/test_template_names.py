"""Rails and Tilt name a template's method anew at each boot, and its frames keep one name."""

import json
import subprocess

import pytest
import support
from support import Missing, jitstack, run, samples_of
from support.recorder import record, running

RENDERING = {
    "action_view": ("ActionView::Base.with_empty_template_cache.with_view_paths(['.']).render(template: 'page')",
                    "page_html_erb"),
    "tilt": ("Tilt::ERBTemplate.new('page.html.erb').render", "__tilt"),
}


def template_methods(samples):
    return {frame["name"] for sample in samples for frame in sample["frames"] if frame.get("file", "").endswith(".erb")}


@pytest.mark.parametrize("library", RENDERING)
def test_a_recording_and_a_backtrace_of_another_boot_agree(sampling, folder, library):
    if run(support.ruby(), "-r", library, "-e", "", check=False).returncode:
        raise Missing(f"Ruby has no {library}: Debian has it in ruby-{library.replace('_', '')}")
    (folder / "page.html.erb").write_text("<% 3_000_000.times { _1 * 2 }; $stdout.puts; $stdout.flush; $stdin.read %>")
    command = [support.ruby(), "-r", library, "-e", RENDERING[library][0]]
    record(folder, "--", *command)
    recorded = template_methods(samples_of(folder))
    with running(*command, cwd=folder, stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        threads = jitstack("bt", "-f", "jsonl", "-p", process.pid).stdout.splitlines()
    [method] = template_methods(map(json.loads, threads))
    assert method.endswith(RENDERING[library][1]) and recorded == {method, f"block in {method}"}
