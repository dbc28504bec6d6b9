"""Works in each kind of child, and prints what it can see of an agent."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading

WORK = "import time\n"
WORK += "def {}():\n    end = time.thread_time() + 0.15\n    while time.thread_time() < end:\n        sum(range(5000))\n"
for name in ("in_fork", "in_grandchild", "in_fork_of_thread", "in_process"):
    exec(WORK.format(name))


def fork(body):
    if not (pid := os.fork()):
        body()
        os._exit(0)
    print(os.waitpid(pid, 0)[1])


fork(lambda: (globals()["in_fork"](), fork(globals()["in_grandchild"])))
process = multiprocessing.get_context("fork").Process(target=globals()["in_process"])
process.start()
process.join()
subprocess.run([sys.executable, "-I", "-S", "-c", WORK.format("in_isolated") + "in_isolated()"], check=True)
subprocess.run(["true"], preexec_fn=int, check=True)
print(threading.active_count(), [signal.getsignal(number) for number in (signal.SIGSEGV, signal.SIGURG)])
print(sys.getprofile(), sys.gettrace(), "jitagent" in str(sys.modules))
print("A fork beside a thread is worth a warning.", file=sys.stderr)
thread = threading.Thread(target=fork, args=[globals()["in_fork_of_thread"]])
thread.start()
thread.join()
