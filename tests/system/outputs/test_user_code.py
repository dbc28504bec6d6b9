"""Which code counts as the user's own."""

import shutil
import zipfile

import pytest
import support
from support import QUICK_JAVAC, jitstack, run
from support.profiles import document, java_frame, samples, write_jsonl


def loaded(name, origin, main_package=None):
    main = {} if main_package is None else {"main": True} | ({"main_package": main_package} if main_package else {})
    return java_frame(f"{name}.run", 1, origin=origin, **main)


def own_classes(folder, frames, *options):
    """Those of the classes that count, when each has been sampled, and what the report says about them."""
    path = write_jsonl(folder / "p.jsonl", [sample for frame in frames for sample in samples(1, frame)])
    report = document("report", *options, path, cwd=folder)
    return {line["name"].removesuffix(".run") for line in report["lines"] if line["is_own"]}, report["own_rule"]


def in_main_jar(main_package, *names):
    return [loaded(name, "/srv/app.jar", main_package) for name in names]


LAYOUTS = {
    "directory": ([loaded("com.shop.App", "/srv/out", "com.shop"), loaded("org.acmedb.Table", "/srv/lib/acmedb.jar")],
                  {"com.shop.App"}, "com.shop.* (loaded from a directory)"),
    "war": ([loaded("org.oddserver.Main", "/opt/server.jar", "org.oddserver"),
             loaded("com.shop.web.Servlet", "/opt/ROOT.war!/WEB-INF/classes"),
             loaded("com.shop.core.Cart", "/opt/ROOT.war!/WEB-INF/lib/shop-core.jar"),
             loaded("org.acmedb.Table", "/opt/ROOT.war!/WEB-INF/lib/acmedb.jar"),
             loaded("org.apache.jsp.index_jsp", "/opt/work/ROOT")],
            {"com.shop.web.Servlet", "com.shop.core.Cart", "org.apache.jsp.index_jsp"}, "com.shop.* (the application's"),
    "war of a well-known organisation": (
        [loaded("com.google.shop.Servlet", "/opt/ROOT/WEB-INF/classes"), loaded("com.google.gson.Gson", "/opt/gson.jar")],
        {"com.google.shop.Servlet"}, "the application's"),
    "nested jars": ([*in_main_jar("org.springframework.boot.loader", "org.springframework.boot.loader.JarLauncher"),
                     loaded("com.shop.App", "/srv/app.jar!/BOOT-INF/classes"),
                     loaded("org.acmedb.Table", "/srv/app.jar!/BOOT-INF/lib/acmedb.jar")], {"com.shop.App"}, "com.shop.*"),
    "shaded": (in_main_jar("com.shop.cli", "com.shop.cli.App", "com.shop.core.Cart", "com.acme.Table", "acme.Index",
                           "com.shop.shaded.acme.Table"),
               {"com.shop.cli.App", "com.shop.core.Cart"}, "com.shop.* (beside the main class)"),
    "shared domain": (in_main_jar("io.github.ann", "io.github.ann.App", "io.github.bob.Table"),
                      {"io.github.ann.App"}, "ann.*"),
    "no domain": (in_main_jar("", "Main", "model.Cart", "org.acmedb.Table"), {"Main", "model.Cart"}, "the unnamed package"),
    "launcher": ([*in_main_jar("io.vertx.core", "io.vertx.core.Launcher", "com.shop.Verticle"),
                  loaded("org.acmedb.Table", "/srv/acmedb.jar")], {"com.shop.Verticle"}, "in the main archive"),
    "no evidence": ([java_frame("com.shop.App.run", 1), java_frame("java.util.HashMap.run", 1)],
                    {"com.shop.App"}, "well-known"),
    "none": ([loaded("java.sql.Date", "jrt:/java.sql")], set(), "None of this code"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_where_classes_were_loaded_from_tells(folder, layout):
    frames, expected, phrase = LAYOUTS[layout]
    own, rule = own_classes(folder, frames)
    assert own == expected and phrase in rule and "--own" in rule


@pytest.mark.parametrize("directory, options", [("core/src/main/java", []), ("a/b/c/d/e/f", ["--source-dir", "a"])])
def test_source_that_is_here_tells_unless_it_is_a_well_known_librarys(folder, directory, options):
    names = ["com.shop.Cart", "com.shop.Generated", "org.acmedb.Table", "java.util.HashMap"]
    for file in ("com/shop/Cart.java", "java/util/HashMap.java", "org/acmedb/Table.class"):
        (folder / directory / file).parent.mkdir(parents=True)
        (folder / directory / file).touch()
    own, rule = own_classes(folder, [loaded(name, "/srv/plugins.jar") for name in names], *options)
    assert own == {"com.shop.Cart", "com.shop.Generated"} and "source is here" in rule


def test_a_pattern_overrules_the_evidence(folder):
    assert own_classes(folder, LAYOUTS["directory"][0], "--own", "acmedb")[0] == {"org.acmedb.Table"}


def test_an_application_may_be_installed_among_libraries(folder):
    project = folder.resolve() / "node_modules/shop"
    project.mkdir(parents=True)
    frames = [{"name": name, "file": str(path), "line": 1, "runtime": "v8", "kind": "compiled"} for name, path in (
        ("mine", project / "a.js"), ("theirs", project / "node_modules/b/b.js"), ("sibling", project.parent / "c/c.js"))]
    assert own_classes(project, frames)[0] == {"mine"}


@pytest.mark.parametrize("packaging", ["shaded", support.case(False, "class path"), "nested"])
def test_a_third_partys_classes_are_not_the_users_on_a_real_jvm(folder, packaging):
    classes = folder / "classes"
    run(support.java().resolve().with_name("javac"), *QUICK_JAVAC, "-d", classes,
        *(support.PROGRAMS / "packaged").glob("*.java"))

    def archive(name, *parts):
        with zipfile.ZipFile(folder / name, "w") as jar:
            for package, prefix in parts:
                for path in (classes / package).rglob("*.class"):
                    jar.write(path, f"{prefix}{path.relative_to(classes)}")

    archive("acmedb.jar", ("org/acmedb", ""))
    archive("app.jar", *{"shaded": [("com", ""), ("org/acmedb", "")], "class path": [("com", "")],
                         "nested": [("org/nest", ""), ("com", "BOOT-INF/classes/")]}[packaging])
    if packaging == "nested":
        with zipfile.ZipFile(folder / "app.jar", "a") as jar:
            jar.write(folder / "acmedb.jar", "BOOT-INF/lib/acmedb.jar")
    shutil.rmtree(classes)
    command = {"shaded": ["app.jar", "com.shop.App"], "class path": ["acmedb.jar:app.jar", "com.shop.App"],
               "nested": ["app.jar", "org.nest.Launcher"]}[packaging]
    jitstack("record", "--", support.java(), "-cp", *command, cwd=folder)
    lines = document("report", cwd=folder)["lines"]
    assert {line["file"] for line in lines if line["is_own"]} == {"com/shop/App.java"}
    assert "org/acmedb/Table.java" in {line["file"] for line in lines}
