"""The HTML view, in a real browser."""

import base64
import itertools
import re

import pytest
from browser import every
from product import answer, run
from recording import MPICH, launch
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from stand_in_gpus import StandIn
from synthetic import halo
from tiny_trace import write_tiny_trace
from users_files import CASES, imb, namd, write

MARKUP = "<img src=x>"


def column(page, heading, within=None):
    """The figures or texts below a table's heading."""
    return page.execute_script("""
        const heading = [...(arguments[1] ?? document).querySelectorAll("th")]
            .find(th => th.textContent == arguments[0]);
        return [...heading.closest("table").tBodies[0].rows].map(row => row.cells[heading.cellIndex])
            .map(cell => cell.dataset.value ? Number(cell.dataset.value) : cell.textContent)""",
                               heading, within)


def test_a_tables_page_has_the_figures_of_its_json(show):
    command = ("scaling", CASES / "two-by-four.txt")
    page, runs = show(*command), answer(*command)["runs"]
    assert column(page, "Speedup") == [one["speedup"] for one in runs]
    assert column(page, "Lost") == [one["loss_s"] for one in runs]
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
    functions = page.find_element(By.XPATH, "//table[.//th[normalize-space()='Function']]")
    assert dict(zip(column(page, "Function", functions), column(page, "Time", functions))) == {
        name: figures["seconds"] for name, figures in report["functions"].items()}
    shares = sorted((seconds / report["wall_s"] for seconds in report["causes_s"].values()), reverse=True)
    drawn = every(page, "section:has(.detailed) rect", "parseFloat(node.getAttribute('width')) / 100")
    assert drawn[:3] == pytest.approx(shares[:3], abs=1e-3)
    assert every(page, "section:has(.findings, svg, canvas) h2") == [
        "Findings", "Where the wall time went", "Timeline", "Causes over time", "Time per rank",
        "Who sends to whom", "Message size against time", "Ranks on CPUs"]
    assert "Border between hosts" in every(page, ".legend span")
    assert ("needs scripts" in section(page, "Timeline").text) == (not scripts)


def test_scaling_diff_and_predict_have_their_pictures(show, traces):
    assert {"Ideal", "Imbalance"} <= set(every(show("scaling", *traces), ".legend span"))
    assert "Rank 7 on node1" in every(show("diff", *traces), "rect title")
    assert every(show("predict", traces[1], "--bandwidth", "1Gbit"), "svg rect") != []


def test_a_program_and_a_host_named_like_markup_stay_text(show, tmp_path):
    trace = write_tiny_trace(tmp_path / "trace", host=MARKUP, program=MARKUP)
    page = show("report", trace)
    assert MARKUP in section(page, "Figures").text and MARKUP in every(page, "svg text")


def test_a_page_of_5280_ranks_stays_small_and_shows_the_slow_host(show, tmp_path):
    page = show("report", halo(tmp_path / "trace", 5280, 48, steps=2))
    assert len(every(page, "*", "1")) < 50000
    assert any("on node55 computed most" in caption for caption in every(page, "figcaption"))


def test_a_flame_graph_can_be_narrowed_to_a_rank_and_compared(show, tmp_path):
    def in_view(page):
        return " ".join(every(page, ".choice > div:not([hidden]) rect title"))

    launch(tmp_path, MPICH.scenario(2, "locked_file", output="a"))
    launch(tmp_path, MPICH.scenario(1, "parts", output="b"))
    page = show("report", tmp_path / "a")
    assert "asleep in flock" in in_view(page)
    Select(page.find_element(By.TAG_NAME, "select")).select_by_index(1)
    assert "run_scenario" in in_view(page) and "flock" not in in_view(page)
    page = show("diff", tmp_path / "a", tmp_path / "b")
    Select(page.find_element(By.TAG_NAME, "select")).select_by_visible_text("B against A")
    assert "sampled::larger_part" in in_view(page) and "Over twice as long" in every(page, ".legend span")


@pytest.fixture(scope="module")
def sixteen_hosts(tmp_path_factory):
    return halo(tmp_path_factory.mktemp("hosts") / "trace", 128, 8)


def section(page, heading):
    return page.find_element(By.XPATH, f"//section[h2='{heading}']")


def lightness(colour):
    """CIE L*, from 0 to 100."""
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    linear = [part / 12.92 if part < 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
    return 116 * sum(weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), linear)) ** (1 / 3) - 16


@pytest.mark.parametrize("hosts, per_host", [(16, 8), (100, 4)])
def test_the_matrix_names_hosts_and_the_busiest_pairs(show, tmp_path, hosts, per_host):
    page = show("report", halo(tmp_path / "trace", hosts * per_host, per_host, steps=3, size=1000))
    labels = section(page, "Who sends to whom").find_elements(By.CSS_SELECTOR, "svg text")
    assert len(labels) >= 16 and all(re.fullmatch(r"node\d+", label.text) for label in labels)
    assert column(page, "From host")[0].startswith("node") and column(page, "Bytes")[0] % 3000 == 0
    # Every rank sends the same to four others, and the table has eight rows.
    assert f"{4 * hosts * per_host - 8:,} more send 3.00 kB" in section(page, "Who sends to whom").text


def test_in_print_each_page_of_a_table_has_its_headings_and_colours_differ_in_grey(show, sixteen_hosts,
                                                                                   tmp_path):
    page = show("report", sixteen_hosts)
    (tmp_path / "page.pdf").write_bytes(base64.b64decode(page.execute_cdp_cmd("Page.printToPDF", {})["data"]))
    sheets = run("pdftotext", "-layout", tmp_path / "page.pdf", "-").stdout.split("\f")
    with_ranks = [sheet for sheet in sheets if re.search(r"(?m)^ *\d+ +node\d+ .* [mu]s", sheet)]
    assert len(with_ranks) > 1 and all("Moving data" in sheet for sheet in with_ranks)
    colours = set(every(page, "section:has(.timeline, .detailed) .legend .fill", "node.style.color"))
    greys = sorted(map(lightness, colours))
    assert len(greys) >= 5 and min(b - a for a, b in itertools.pairwise(greys)) > 5


def test_on_a_phone_a_wide_table_says_so_and_keeps_each_rows_name_in_view(show, sixteen_hosts):
    page = show("report", sixteen_hosts, width=390)
    ranks = section(page, "Ranks")
    assert ranks.find_element(By.CLASS_NAME, "cue").is_displayed()
    page.execute_script("arguments[0].scrollLeft = 1000", ranks.find_element(By.CLASS_NAME, "table"))
    assert 0 <= ranks.find_element(By.TAG_NAME, "td").rect["x"] < 40


def test_sorting_a_scrolled_table_shows_its_top(show, sixteen_hosts):
    page = show("report", sixteen_hosts)
    table = section(page, "Ranks").find_element(By.CLASS_NAME, "table")
    page.execute_script("arguments[0].scrollIntoView(); arguments[0].scrollTop = 1500", table)
    page.execute_script("arguments[0].click()", table.find_element(By.XPATH, ".//button[text()='Waiting']"))
    assert table.get_property("scrollTop") == 0


def test_after_back_the_flame_graph_is_the_one_that_its_menu_names(show, tmp_path):
    launch(tmp_path, MPICH.scenario(2, "locked_file", output="trace"))
    page = show("report", tmp_path / "trace")
    Select(page.find_element(By.TAG_NAME, "select")).select_by_index(2)
    # As where the browser keeps no copy of the page that it leaves.
    page.execute_script("addEventListener('unload', () => {})")
    page.get("about:blank")
    page.back()
    page.execute_async_script("setTimeout(arguments[0], 100)")
    assert every(page, "select", "node.selectedIndex") == [2]
    assert every(page, ".choice > div", "node.hidden") == [True, True, False]


def test_dark_mode_gives_light_text_on_a_dark_page(show, traces):
    page = show("report", traces[1], scheme="dark")
    [paper] = every(page, "html", "getComputedStyle(node).backgroundColor")
    [ink] = every(page, ".verdict", "getComputedStyle(node).color")
    assert lightness(paper) < 20 and lightness(ink) > 80


def test_the_axis_of_scalings_losses_says_loss(show, traces):
    assert any(title.startswith("Loss") for title in every(show("scaling", *traces), ".x-title"))


@pytest.mark.parametrize("width", [360, 1000])
def test_each_gpu_is_shown_beside_its_ranks(show, width, tmp_path):
    StandIn(tmp_path).report(0, 10, 0, 40, 0)
    page = show("report", tmp_path / "trace", width=width)
    section = page.find_element(By.XPATH, "//section[h2='GPUs and their ranks']")
    labels = [label.text for label in section.find_elements(By.TAG_NAME, "text") if "GPU" in label.text
              or label.text.startswith("Rank")]
    assert [label.split(": ")[-1] for label in labels] == [
        "Stand-in <b>GPU</b>", "GPU", "Rank 0", "Rank 1", "Stand-in <b>GPU</b>", "GPU"]
    assert column(page, "GPU") == ["Stand-in <b>GPU</b>"] * 2
