"""The HTML report, in a browser."""

import json

import browser
import pytest
import report_models as models
from support import parse, run, save

pytestmark = pytest.mark.skipif(not browser.CHROMIUM, reason="needs Chromium; run scripts/install-dependencies test")


class Page:
    def __init__(self, tab, folder):
        self.tab, self.folder = tab, folder

    def show(self, *arguments):
        run(*arguments, "--report=report.html", cwd=self.folder)
        self.tab.open(self.folder / "report.html")

    def texts(self, selector):
        """The text of each visible match."""
        matches = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.tab.evaluate(f"{matches}.filter(e => e.checkVisibility()).map(e => e.textContent)")

    def click(self, selector):
        self.tab.evaluate(f"document.querySelector({json.dumps(selector)}).click()")

    def enter(self, name, value):
        self.tab.evaluate(f"""{{
            const control = document.getElementById("{name}");
            control.value = {json.dumps(value)};
            control.dispatchEvent(new Event("input", {{bubbles: true}}));
        }}""")


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with browser.launch(tmp_path_factory.mktemp("profile")) as launched:
        yield launched


@pytest.fixture
def page(tab, tmp_path):
    yield Page(tab, tmp_path)
    # Whatever the page's security policy blocks, such as a request or a foreign script, is logged.
    assert tab.seen("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening") == []


def test_contract_graph_and_rule(page, tmp_path):
    page.show(models.mixed(tmp_path / "m.onnx"))
    assert page.texts("h1") == ["The model fails"]
    assert page.texts(".contract tr") == [
        "xfloat[n]",
        "yfloat[n]",
        "weightsdouble 8 bytes, float 4 bytes",
        "operators1 Mul, 1 Relu",
    ]
    assert page.texts(".finding.error .box .op") == ["Relu", "initializer", "output", "Mul"]
    assert page.texts(".finding.error .edge text")[:2] == ["%r", "float[n]"]
    assert page.texts(".finding.error .fault text") == ["%half", "double[]"]
    page.click(".finding.error a")
    assert page.texts(":target h3") == ["operand-type-mismatch"]


def test_before_and_after_a_fix(page, tmp_path):
    graph = "g (float[2] x, int32[2] i) => (float[2] y) { [add] y = Add (x, i) }"
    page.show("--fix", "--unsafe-fixes", save(parse(graph), tmp_path / "m.onnx"))
    (before,), (after,) = page.texts(".before pre"), page.texts(".after pre")
    assert "Add(%x, %i)" in before
    assert "Cast(%i)" in after
    assert page.texts(".outcome") == ["rewritten in place"]


def test_filters(page, tmp_path):
    for make in (models.clean, models.mixed, models.untidy):
        make(tmp_path / f"{make.__name__}.onnx")
    page.show("clean.onnx", "mixed.onnx", "untidy.onnx")

    def shown():
        return [name.removesuffix(".onnx") for name in page.texts(".file h2")], page.texts(".finding .tag")

    everything = (["mixed", "untidy", "clean"], ["error", "info", "info"])
    assert shown() == everything
    page.click("#error")
    assert shown() == (["mixed", "untidy"], ["info", "info"])
    page.enter("file", "1")
    assert shown() == (["untidy"], ["info"])
    page.enter("file", "")
    page.click("#error")
    page.enter("rule", "operand-type-mismatch")
    assert shown() == (["mixed"], ["error"])
    page.enter("rule", "")
    for words, expected in {"SCALE": (["mixed"], ["error"]), "spare untidy.": (["untidy"], ["info"])}.items():
        page.enter("text", words)
        assert shown() == expected
    page.enter("text", "nowhere")
    assert (shown(), page.texts("#status")) == (([], []), ["No finding matches."])
    page.enter("text", "")
    assert shown() == everything


@pytest.mark.parametrize("option", ["--summary", "--fix", "--diff"])
def test_hostile_names_stay_text(page, tmp_path, option):
    page.show(option, models.hostile(tmp_path))
    assert page.tab.evaluate("document.querySelectorAll('img, script, [onerror]').length") == 1
    assert len(page.texts("footer")) == 1
    page.enter("text", "</svg></script>")
    assert "<img src=x onerror=alert(1)>" in page.texts(".finding summary")[0]


def test_long_names_and_many_operands_fit_the_drawing(page, tmp_path):
    graph = f"g (float[2] x) => (float[18] y) <double[2] d = {{1, 2}}> {{ y = Concat <axis = 0> (d{', x' * 8}) }}"
    model = parse(graph)
    model.graph.node[0].name = "é" * 500 + "_end"
    page.show(save(model, tmp_path / "m.onnx"))
    assert page.texts(".more .op") == ["4 more"]
    assert page.texts(".centre text")[1].endswith("é_end")
    overflows = "box => box.getBBox().width > box.querySelector('rect').getBBox().width"
    assert not page.tab.evaluate(f"[...document.querySelectorAll('.box')].some({overflows})")
    assert page.tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_dark_theme(page, tmp_path):
    page.show(models.clean(tmp_path / "m.onnx"))
    brightness = {}
    for scheme in ("dark", "light"):
        page.tab.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        brightness[scheme] = page.tab.evaluate(r"+getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]")
    assert brightness["dark"] < 64 < 192 < brightness["light"]


def test_ten_thousand_findings_in_a_thousand_files(page, tmp_path):
    results = ", ".join(f"float[2] y{index}" for index in range(10))
    nodes = " ".join(f"[scale{index}] y{index} = Mul (x, half)" for index in range(10))
    model = parse(f"g (float[2] x) => ({results}) <double half = {{0.5}}> {{ {nodes} }}")
    for index in range(1000):
        save(model, tmp_path / f"m{index:03}.onnx")
    page.show(".", "--select=operand-type-mismatch")
    assert page.texts("#status") == ["Showing 200 of 10000."]
    page.click("#more")
    assert len(page.texts(".finding")) == 400
    page.enter("text", "m999.onnx scale7")
    assert page.texts("#status") == ["Showing 1 of 1 that match, out of 10000."]
    assert page.texts("#more") == []
