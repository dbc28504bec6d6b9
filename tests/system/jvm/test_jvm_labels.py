"""A scope of jitstack.Labels labels the samples of its own work, and of no other."""

import shutil
from collections import Counter

import pytest
from support import BUILD, JITSTACK, PROGRAMS, QUICK_JAVAC, case, java, names, run, samples_of, share, tomcat
from support.recorder import record, running

JAR = BUILD / "jitstack-labels.jar"
TENANT = "\u00e9\U0001f6d2"
LABELS = {"Routes.search": {"route": "/search", "tenant": TENANT},
          "Routes.checkout": {"route": "/checkout", "tenant": TENANT},
          "Routes.unlabelled": None}


def routes(folder, version, threads):
    run(java(version).resolve().with_name("javac"), *QUICK_JAVAC, "-cp", JAR, "-d", folder, PROGRAMS / "java/Routes.java")
    return [java(version), "-cp", f"{folder}:{JAR}", "-Xcheck:jni", "Routes", threads]


def assert_labels(samples):
    for method, labels in LABELS.items():
        own = [sample for sample in samples if {method, "Routes.work"} <= set(names(sample))]
        assert not [sample for sample in own if not sample.get("labels", {}).items() <= (labels or {}).items()]
        assert share(own[len(own) // 5:], lambda sample: sample.get("labels") == labels) >= 90


@pytest.mark.usefixtures("sampling")
@pytest.mark.parametrize("version, threads", [case(True, 17, "platform"), case(True, 25, "virtual"),
                                              case(False, 8, "platform"), case(False, 21, "virtual")])
def test_each_route_has_its_labels(folder, version, threads):
    done = record(folder, "-F", 999, "--", *routes(folder, version, threads), 3)
    assert version == 8 or (done.stdout == "ready\n" and "WARNING" not in done.stderr)
    assert_labels(samples_of(folder))


@pytest.mark.usefixtures("sampling")
def test_a_sample_with_no_signal_does_not_take_the_labels_of_the_next(folder):
    """perf's samples of the kernel send none, and in a hot loop the next signal often finds the same registers."""
    with running("sh", "-c", "while :; do sleep 0.001; done"):  # takes the processor from the loop
        record(folder, "--sampler", "perf", "-F", 5000, "--", *routes(folder, 25, "virtual"), 2)
    at_work = [sample for sample in samples_of(folder) if "Routes.work" in names(sample)]
    in_kernel = [sample for sample in at_work if sample["frames"][0]["runtime"] == "kernel"]
    if not in_kernel:
        pytest.skip("this user may not sample the kernel")
    assert not [sample for sample in in_kernel if "labels" in sample]


@pytest.mark.usefixtures("sampling")
@pytest.mark.parametrize("version, threads", [case(True, 17, "platform"), case(False, 11, "platform"),
                                              case(False, 25, "virtual")])
def test_a_program_runs_without_the_agent_and_has_labels_after_an_attach(folder, version, threads):
    with running(*routes(folder, version, threads), 100, cwd=folder) as jvm:
        jvm.stdout.readline()
        for _ in range(2):
            record(folder, "-F", 999, "-d", 2, "-p", jvm.pid)
            assert_labels(samples_of(folder))


WEB_XML = """<web-app xmlns="https://jakarta.ee/xml/ns/jakartaee" version="6.0" metadata-complete="true">
  <filter><filter-name>f</filter-name><filter-class>RouteFilter</filter-class></filter>
  <filter-mapping><filter-name>f</filter-name><url-pattern>/*</url-pattern></filter-mapping>
  <servlet><servlet-name>s</servlet-name><servlet-class>RouteFilter$Work</servlet-class></servlet>
  <servlet-mapping><servlet-name>s</servlet-name><url-pattern>/search</url-pattern><url-pattern>/checkout</url-pattern></servlet-mapping>
</web-app>"""


@pytest.mark.full
@pytest.mark.usefixtures("sampling")
def test_a_servlet_filter_gives_two_routes_their_true_ratio(folder):
    application = tomcat.build(folder) / "webapps/routes/WEB-INF"
    (application / "lib").mkdir(parents=True)
    shutil.copy(JAR, application / "lib")
    (application / "web.xml").write_text(WEB_XML)
    run(java().resolve().with_name("javac"), *QUICK_JAVAC, "-cp", ":".join(map(str, [JAR, *tomcat.CONTAINER])),
        "-d", application / "classes", PROGRAMS / "java/Routes.java", PROGRAMS / "java/RouteFilter.java")
    with tomcat.serving(folder, prefix=[JITSTACK, "record", "-F", 499, "--"]) as shop:
        shop.load("/routes/search", "/routes/checkout", seconds=15, clients=4)
    weights = Counter()
    for sample in samples_of(folder):
        for route in {"search", "checkout"} & {name.removeprefix("Routes.") for name in names(sample)}:
            weights[route, sample.get("labels", {}).get("route")] += sample["weight"]
    print(weights)
    assert set(weights) == {("search", "/search"), ("checkout", "/checkout")}
    assert weights["checkout", "/checkout"] / weights["search", "/search"] == pytest.approx(3, rel=0.1)
