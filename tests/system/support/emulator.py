"""Runs a shell script on Debian's arm64 kernel in qemu-system, in the root that scripts/test-aarch64 has made.

The guest's clock counts instructions. So it is interrupted at any instruction, and not only where qemu ends a block of them,
and nothing in it depends on how busy this machine is.
"""

import os
import shutil
import tempfile
from pathlib import Path

import support
from support import BUILD, RUNTIMES, Missing, run

CROSS_BUILD, SYSROOT = BUILD.with_name("build-aarch64"), RUNTIMES / "aarch64"
MACHINE = RUNTIMES / "aarch64-machine"
RUNTIME_PATHS = {"java": "/usr/lib/jvm/default-java/bin/java", "js": "/usr/bin/node", "ruby": "/usr/bin/ruby",
                 "python": "/usr/bin/python3"}
BUILT_FILES = ["jitstack", ".libs/libjitagent.so", ".libs/jitstack-preload-before-libasan.so",
               "agent/v8/.libs/jitagent.node", "agent/ruby/.libs/jitagent.so", ".libs/jitagent.python.so"]
MODULES = ["virtio_ring", "virtio", "virtio_mmio", "virtio_blk"]
QEMU = ["qemu-system-aarch64", "-machine", "virt", "-cpu", "max,pauth-impdef=on,sve=off", "-m", "2G", "-nographic",
        "-no-reboot", "-nic", "none", "-icount", "shift=1,sleep=off", "-append", "quiet panic=-1 cryptomgr.notests"]

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
for module in {modules}; do insmod /$module.ko; done
mount -t devtmpfs dev /dev
mount -t ext4 -o ro /dev/vdb /root
mount --bind /dev /root/dev
mount -t proc proc /root/proc
mount -t sysfs sys /root/sys
mount -t tmpfs tmp /root/tmp
mkdir -p /root/tmp/bin /root{folder}
/bin/busybox --install -s /root/tmp/bin
mount -t ext4 /dev/vda /root{folder}
ip link set lo up
export PATH={folder}/build:/usr/bin:/tmp/bin:/bin
chroot /root /bin/busybox sh -c 'cd {folder} && sh -ex script.sh >script.log 2>&1; echo $? >status'
sync
poweroff -f
"""


def emulated(program, *arguments, **options):
    """Runs one program under qemu-user."""
    if not (CROSS_BUILD / "jitstack").exists():
        raise Missing("there is no aarch64 build: scripts/test-aarch64 makes it")
    return run("qemu-aarch64", "-L", SYSROOT, program, *arguments, **options)


def build_truth(language, folder, seed=1):
    """The guest's command for a program with a known call graph. Its C part signs its return addresses."""
    compilers = folder / "compilers"
    compilers.mkdir()
    (compilers / "cc").symlink_to(shutil.which("aarch64-linux-gnu-gcc"))
    runtime = {"java": support.java, "js": support.node, "ruby": support.ruby, "python": support.python}[language]()
    flags = f"-O2 -mbranch-protection=standard -idirafter {SYSROOT}/usr/include"
    arguments = support.build_truth(language, folder / "truth", runtime, seed, flags,
                                    environment={"PATH": f"{compilers}:{os.environ['PATH']}"})
    shutil.rmtree(compilers)
    return " ".join([RUNTIME_PATHS[language], *arguments])


def make_initramfs(scratch, folder):
    root = scratch / "initramfs"
    for name in ("bin", "dev", "root"):
        (root / name).mkdir(parents=True)
    shutil.copy(SYSROOT / "bin/busybox", root / "bin")
    for module in MODULES:
        shutil.copy(MACHINE / f"{module}.ko", root)
    (root / "init").write_text(INIT.format(modules=" ".join(MODULES), folder=folder))
    (root / "init").chmod(0o755)
    run("sh", "-c", "find . | cpio --quiet -o -H newc >../initrd", cwd=root)
    return scratch / "initrd"


def disk(name, file):
    return ["-drive", f"if=none,id={name},format=raw,file={file}", "-device", f"virtio-blk-device,drive={name}"]


def run_script(folder, script):
    """The script has the folder at the same path, and `jitstack` on its PATH. What it writes there comes back."""
    if not (MACHINE / "root.ext4").exists() or not (CROSS_BUILD / "jitstack").exists():
        raise Missing("there is no aarch64 machine: scripts/test-aarch64 --truth makes it")
    for name in BUILT_FILES:
        (folder / "build" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CROSS_BUILD / name, folder / "build" / name)
    (folder / "script.sh").write_text(script)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run("mke2fs", "-q", "-t", "ext4", "-O", "^has_journal", "-d", folder, scratch / "folder", "4G")
        done = run(*QEMU, "-kernel", MACHINE / "vmlinuz", "-initrd", make_initramfs(scratch, folder),
                   *disk("root", f"{MACHINE}/root.ext4,readonly=on"), *disk("folder", scratch / "folder"), timeout=3600)
        (scratch / "results").mkdir()
        run("debugfs", "-R", f"rdump / {scratch}/results", scratch / "folder")
        shutil.copytree(scratch / "results", folder, dirs_exist_ok=True)
    assert (folder / "status").exists(), done.stdout
    assert (folder / "status").read_text() == "0\n", (folder / "script.log").read_text()
