"""A stock Tomcat on loopback, serving the WAR of programs/tomcat, whose WEB-INF/lib has H2 and a connection pool.

    with tomcat.serving(folder, prefix=[JITSTACK, "record", "--"]) as shop:
        shop.load("/slow", seconds=4)
    assert top_line == tomcat.marked("slow")

The routes are in ShopServlet.java. It needs JDK 11 or later.
"""

import concurrent.futures
import contextlib
import itertools
import os
import re
import shutil
import signal
import subprocess
import time
import zipfile
from pathlib import Path

import support
from support import PROGRAMS, QUICK_JAVAC, run, web
from support.recorder import remove_attach_socket, running, wait_for

PROGRAM = PROGRAMS / "tomcat"
SOURCES = PROGRAM / "src"
JARS = Path("/usr/share/java")
CONTAINER = [JARS / f"tomcat10-{name}.jar" for name in (
    "annotations-api", "api", "catalina", "coyote", "jaspic-api", "jni", "juli", "servlet-api", "util", "util-scan")]
LIBRARIES = [JARS / "h2.jar", JARS / "tomcat10-jdbc.jar"]


def marked(tag):
    """The file, as frames name it, and the line that has the comment "@TAG"."""
    [place] = [(str(path.relative_to(SOURCES)), number) for path in SOURCES.rglob("*.java")
               for number, line in enumerate(path.read_text().splitlines(), 1) if line.endswith(f"// @{tag}")]
    return place


def build(folder):
    """Makes FOLDER/tomcat, a CATALINA_BASE with the WAR, unless it is there. The source stays in SOURCES."""
    base = folder / "tomcat"
    if base.exists():
        return base
    if not all(jar.exists() for jar in CONTAINER + LIBRARIES):
        raise support.Missing("Tomcat or H2 is not installed: Debian has them in libtomcat10-java and libh2-java")
    for name in ("conf", "lib", "webapps", "classes"):
        (base / name).mkdir(parents=True)
    shutil.copy(PROGRAM / "server.xml", base / "conf")
    run(support.java().resolve().with_name("javac"), *QUICK_JAVAC, "--release", 11, "-proc:none", "-d", base / "classes",
        "-cp", ":".join(map(str, CONTAINER + LIBRARIES)), *SOURCES.rglob("*.java"))
    with zipfile.ZipFile(base / "webapps/ROOT.war", "w") as war:
        war.write(PROGRAM / "web.xml", "WEB-INF/web.xml")
        for jar in LIBRARIES:
            war.write(jar, f"WEB-INF/lib/{jar.resolve().name}")
        for path in (base / "classes").rglob("*.class"):
            war.write(path, f"WEB-INF/{path.relative_to(base)}")
    shutil.rmtree(base / "classes")
    return base


class Shop:
    def __init__(self, port):
        self.port = port
        self.pid = self.get("/pid")

    def get(self, route):
        with web.connect(self.port) as connection:
            return int(web.ask(connection, route))

    def load(self, *routes, seconds=3, clients=1):
        """Each client asks for the routes in turn, without pause. Returns the number of answers."""
        deadline = time.monotonic() + seconds

        def client(_):
            with web.connect(self.port) as connection:
                wanted = itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.cycle(routes))
                return len([web.ask(connection, route) for route in wanted])
        with concurrent.futures.ThreadPoolExecutor(clients) as pool:
            return sum(pool.map(client, range(clients)))


@contextlib.contextmanager
def serving(folder, *flags, prefix=(), java=None, unpack=True):
    """Runs PREFIX java FLAGS in the folder, and afterwards ends the JVM with SIGTERM and waits for the prefix too.

    What they print goes to FOLDER/tomcat.log."""
    base, log = build(folder), folder / "tomcat.log"
    command = [*prefix, java or support.java(), "-Xmx512m", *flags, f"-Dcatalina.home={base}",
               f"-Dshop.unpack={str(unpack).lower()}", "-Duser.language=en", "-cp", ":".join(map(str, CONTAINER)),
               "org.apache.catalina.startup.Bootstrap", "start"]
    with open(log, "w") as output, running(*command, cwd=folder, stdout=output, stderr=subprocess.STDOUT) as process:
        wait_for(lambda: "Server startup in" in log.read_text() or process.poll() is not None, 120)
        port = re.search(r'Starting ProtocolHandler \["http-nio-127.0.0.1-auto-1-(\d+)"', log.read_text())
        assert port, log.read_text()
        shop = Shop(int(port[1]))
        yield shop
        os.kill(shop.pid, signal.SIGTERM)
        process.wait(120)
        remove_attach_socket(shop.pid)
