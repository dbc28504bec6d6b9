"""A Java frame says where its class was loaded from, and whether the main class came from there too."""

import zipfile

import pytest
from support import QUICK_JAVAC, case, java, run, samples_of
from support.recorder import record, running

pytestmark = pytest.mark.usefixtures("sampling")
JDKS = (8, 11, 17, 21, 25)
SOURCES = {
    "Table.java": """package org.db;
        public class Table { public static void scan(long ms) {
            for (long end = System.nanoTime() + ms * 1000000; System.nanoTime() < end;) continue; } }""",
    "Plugin.java": """package plugin;
        public class Plugin { public static void run(long ms) { org.db.Table.scan(ms); } }""",
    # As a fat jar's launcher does, it defines the plugin's class under a URL of its own making.
    "App.java": """package com.shop;
        import java.net.*; import java.nio.file.*; import java.security.*;
        public class App extends ClassLoader {
            static class Handler extends URLStreamHandler {
                protected URLConnection openConnection(URL url) { return null; } }
            public static void main(String[] args) throws Exception {
                byte[] bytes = Files.readAllBytes(Paths.get("classes/plugin/Plugin.class"));
                CodeSource source = new CodeSource(new URL(null, args[0], new Handler()), (CodeSigner[]) null);
                Class<?> plugin = new App().defineClass(null, bytes, 0, bytes.length, new ProtectionDomain(source, null));
                System.out.println("ready");
                plugin.getMethod("run", long.class).invoke(null, Long.parseLong(args[1]));
            } }""",
}
URLS = {
    "jar:nested:/my%20app.jar/!BOOT-INF/lib/a.jar!/": "/my app.jar!/BOOT-INF/lib/a.jar",
    "jar:file:/app.jar!/BOOT-INF/classes!/": "/app.jar!/BOOT-INF/classes",
    "jar:war:file:/ROOT.war*/WEB-INF/lib/a.jar!/": "/ROOT.war!/WEB-INF/lib/a.jar",
    "file:/ROOT/WEB-INF/classes/": "/ROOT/WEB-INF/classes",
    "jar:store://user:secret@shelf/a.jar!/": "store://shelf/a.jar",
}
NESTED = next(iter(URLS))


def build_jars(folder, version):
    for name, text in SOURCES.items():
        (folder / name).write_text(text)
    (folder / "classes").mkdir()
    run(java(version).resolve().with_name("javac"), *QUICK_JAVAC, "-d", "classes", *SOURCES, cwd=folder)
    for name, package in (("app.jar", "com"), ("db.jar", "org")):
        with zipfile.ZipFile(folder / name, "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", "Main-Class: com.shop.App\nClass-Path: db.jar\n")
            for path in (folder / "classes" / package).rglob("*.class"):
                jar.write(path, path.relative_to(folder / "classes"))
    return [java(version), "-jar", "app.jar"]


def origins_of(folder, *methods):
    return {(frame["name"], frame.get("origin"), frame.get("main", False), frame.get("main_package"))
            for sample in samples_of(folder) for frame in sample["frames"] if frame["name"] in methods}


def assert_origins(folder, url):
    methods = "com.shop.App.main", "org.db.Table.scan", "plugin.Plugin.run", "java.lang.reflect.Method.invoke"
    assert origins_of(folder, *methods) == {
        ("com.shop.App.main", str(folder / "app.jar"), True, "com.shop"),
        ("org.db.Table.scan", str(folder / "db.jar"), False, None),
        ("plugin.Plugin.run", URLS[url], False, None),
        ("java.lang.reflect.Method.invoke", None, False, None)}


@pytest.mark.parametrize("version, url", [case(version == 25, version, url) for version, url in zip(reversed(JDKS), URLS)])
def test_each_frame_has_its_jar(folder, version, url):
    record(folder, "--", *build_jars(folder, version), url, 500)
    assert_origins(folder, url)


@pytest.mark.parametrize("version", [case(version == 8, version) for version in JDKS])
def test_each_attach_finds_the_jars_and_the_main_class(folder, version):
    with running(*build_jars(folder, version), NESTED, 100000, cwd=folder) as jvm:
        jvm.stdout.readline()
        for _ in range(2):
            record(folder, "-d", 0.3, "-p", jvm.pid)
            assert_origins(folder, NESTED)


@pytest.mark.parametrize("version", [case(False, version) for version in (17, 25)])
def test_a_source_file_that_is_run_directly_is_the_main_origin(folder, version):
    source = folder / "org/db/Table.java"
    source.parent.mkdir(parents=True)
    source.write_text(SOURCES["Table.java"].replace(
        "public static", "public static void main(String[] args) { scan(500); } static"))
    record(folder, "--", java(version), source)
    assert origins_of(folder, "org.db.Table.scan") == {("org.db.Table.scan", str(source), True, "org.db")}
