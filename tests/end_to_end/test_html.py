"""The HTML view, in a real browser."""

import pytest
from browser import open_browser
from product import answer, mpiwhy
from selenium.webdriver.common.by import By
from synthetic import halo
from tiny_trace import write_tiny_trace
from users_files import CASES, imb, namd, write

MARKUP = "<img src=x>"


@pytest.fixture(scope="module")
def browser():
    driver = open_browser()
    yield driver
    driver.quit()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a command's page, and checks what must hold for every page."""
    def open_page(*command, width=1000, scripts=True):
        page = tmp_path / "page.html"
        assert mpiwhy(*command, "-o", page, status=None).returncode < 2
        browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        browser.get(page.as_uri())
        assert browser.get_log("browser") == []
        assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width
        assert every(browser, "img, iframe, [src]") == []
        assert page.stat().st_size < 5e6
        return browser
    return open_page


def every(page, selector, value="node.textContent"):
    script = f"return [...document.querySelectorAll(arguments[0])].map(node => {value})"
    return page.execute_script(script, selector)


def column(page, heading):
    """The figures or texts below a table's heading."""
    return page.execute_script("""
        const heading = [...document.querySelectorAll("th")].find(th => th.textContent == arguments[0]);
        return [...heading.closest("table").tBodies[0].rows].map(row => row.cells[heading.cellIndex])
            .map(cell => cell.dataset.value ? Number(cell.dataset.value) : cell.textContent)""", heading)


def test_a_tables_page_has_the_figures_of_its_json(show):
    command = ("scaling", CASES / "two-by-four.txt")
    page, runs = show(*command), answer(*command)["runs"]
    assert column(page, "Speedup") == [run["speedup"] for run in runs]
    assert column(page, "Lost") == [run["loss_s"] for run in runs]
    assert every(page, ".legend span") == ["Ideal", "1 host", "2 hosts"]


def test_a_click_sorts_by_value_and_a_second_click_turns_the_order(show):
    page = show("scaling", CASES / "two-by-four.txt")
    for order in ([44, 11, 9.5, 8.5, 7.1, 5.3], [5.3, 7.1, 8.5, 9.5, 11, 44]):
        page.find_element(By.XPATH, "//th/button[text()='Time']").click()
        assert column(page, "Time") == order


def test_faulty_rows_are_marked_above_the_limit_on_a_phone_without_scripts(show):
    page = show("check", CASES / "imb-sendrecv-too-fast.txt", "--link", "100Gbit", width=360, scripts=False)
    [limit] = every(page, "line.dashed", "node.y1.baseVal.value")
    marks = every(page, "svg:has(.dashed) .ring", "node.cy.baseVal.value")
    assert len(marks) == 3 and max(marks) < limit
    assert every(page, "th button") == []


@pytest.mark.parametrize("log", [imb, namd])
def test_markup_in_a_log_or_its_name_stays_text(show, tmp_path, log):
    a = write(tmp_path, log(), MARKUP)
    b = write(tmp_path, log().replace("1.50", "2.50").replace("105.0", "115.0").replace("2.14", "<b>2"))
    for command in (("check", a, b), ("diff", a, b)):
        page = show(*command)
        assert MARKUP in page.find_element(By.TAG_NAME, "body").text and every(page, "td b") == []


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("html")
    return [halo(folder / f"{ranks}-by-{per_host}", ranks, per_host) for ranks, per_host in ((4, 4), (8, 4))]


@pytest.mark.parametrize("width, scripts", [(1000, True), (360, False)])
def test_a_report_has_the_figures_of_its_json_and_every_picture(show, traces, width, scripts):
    page, report = show("report", traces[1], width=width, scripts=scripts), answer("report", traces[1])
    assert every(page, ".findings li", "[node.dataset.cause, Number(node.dataset.seconds)]") == [
        [finding["cause"], finding["seconds"]] for finding in report["findings"]]
    assert dict(zip(column(page, "Function"), column(page, "Time"))) == {
        name: figures["seconds"] for name, figures in report["functions"].items()}
    shares = sorted((seconds / report["wall_s"] for seconds in report["causes_s"].values()), reverse=True)
    drawn = every(page, "section:has(.detailed) rect", "parseFloat(node.getAttribute('width')) / 100")
    assert drawn[:3] == pytest.approx(shares[:3], abs=1e-3)
    assert every(page, "section:has(.findings, svg) h2") == [
        "Where the wall time went", "Findings", "Time per rank", "Timeline", "Who sends to whom",
        "Message size against time", "Ranks on CPUs"]
    assert {"Critical path", "Border between hosts"} <= set(every(page, ".legend span"))


def test_scaling_diff_and_predict_have_their_pictures(show, traces):
    assert {"Ideal", "Imbalance"} <= set(every(show("scaling", *traces), ".legend span"))
    assert "Rank 7 on node1" in every(show("diff", *traces), "rect title")
    assert every(show("predict", traces[1], "--bandwidth", "1Gbit"), "svg rect") != []


def test_a_program_and_a_host_named_like_markup_stay_text(show, tmp_path):
    trace = write_tiny_trace(tmp_path / "trace", host=MARKUP, program=MARKUP)
    page = show("report", trace)
    assert MARKUP in every(page, "dd")[0] and MARKUP in every(page, "svg text")


def test_a_page_of_5280_ranks_stays_small_and_shows_the_slow_host(show, tmp_path):
    page = show("report", halo(tmp_path / "trace", 5280, 48, steps=2))
    assert len(every(page, "*", "1")) < 50000
    assert any("on node55 computed most" in caption for caption in every(page, "figcaption"))
