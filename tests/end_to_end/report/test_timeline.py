"""The page's timeline, in a real browser. The expected times are those that the traces were written with."""

import re
import shlex
import time

import pytest
from browser import every
from product import answer
from recording import MPICH, killed_afterwards, launch, wait_until
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By
from stand_in_gpus import StandIn
from synthetic import halo, ping_pong
from tiny_trace import write_tiny_trace

DOMAIN = "-high-memory-partition.cluster.department.example.org"


class Timeline:
    def __init__(self, page):
        self.page = page
        self.canvas = page.find_element(By.TAG_NAME, "canvas")
        page.execute_script("document.querySelector('.timeline').scrollIntoView()")

    def settle(self):
        self.page.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def texts(self, selector):
        self.settle()
        return every(self.page, f".timeline {selector}")

    def view(self):
        """In seconds."""
        self.settle()
        return every(self.page, ".timeline", "[node.dataset.from / 1e9, node.dataset.to / 1e9]")[0]

    def length(self):
        begin, end = self.view()
        return end - begin

    def names(self):
        self.settle()
        return every(self.page, ".timeline .names > *", "node.firstChild.textContent")

    def chosen(self):
        return " | ".join(self.texts(".chosen p"))

    def position(self, lane, seconds):
        """From the canvas's top left corner."""
        (begin, end), size = self.view(), self.canvas.size
        lane_height = size["height"] / len(self.names())
        return (seconds - begin) / (end - begin) * size["width"], lane_height * (lane + 0.4)

    def mouse_at(self, lane, seconds):
        (x, y), size = self.position(lane, seconds), self.canvas.size
        return ActionChains(self.page, duration=0).move_to_element_with_offset(
            self.canvas, round(x - size["width"] / 2), round(y - size["height"] / 2))

    def read(self, lane, seconds):
        self.mouse_at(lane, seconds).click().perform()
        return self.chosen()

    def is_inked(self, x, y, reach=0):
        """Whether the canvas is dark there."""
        return self.page.execute_script("""
            const [canvas, x, y, reach] = arguments, scale = canvas.width / canvas.clientWidth;
            const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
            copy.drawImage(canvas, 0, 0);
            const { data } = copy.getImageData(
                (x - reach) * scale, (y - reach) * scale, 2 * reach * scale + 1, 2 * reach * scale + 1);
            return data.some((red, i) => i % 4 == 0 && data[i + 3] > 100 &&
                                         red + data[i + 1] + data[i + 2] < 400)""", self.canvas, x, y, reach)

    def follow(self, text):
        link = self.page.find_element(By.LINK_TEXT, text)
        self.page.execute_script("arguments[0].scrollIntoView({block: 'center'})", link)
        link.click()
        self.settle()

    def is_on_screen(self, selector):
        [box] = every(self.page, f".timeline {selector}", "node.getBoundingClientRect()")
        return -1 <= box["top"] < box["bottom"] <= 801


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return write_tiny_trace(tmp_path_factory.mktemp("tiny") / "trace")


@pytest.fixture(scope="module")
def chatty(tmp_path_factory):
    """From 0.2 s on, a round each microsecond for 0.3 s."""
    return ping_pong(tmp_path_factory.mktemp("chatty") / "a trace's name", 300_000)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """1,024 ranks on 64 hosts, of which node32 is slow."""
    return halo(tmp_path_factory.mktemp("large") / "trace", 1024, 16, steps=20, domain=DOMAIN)


def test_a_call_tells_its_partner_size_and_wait(show, tiny):
    timeline = Timeline(show("report", tiny))
    call = timeline.read(1, 0.015)
    assert call.startswith("MPI_Wait | Rank 1 on node: 16.0 ms from 0.006")
    assert "200 B from rank 0" in call and "waited 14.0 ms for rank 0" in call
    assert "100 B to rank 1" in timeline.read(0, 0.0105)
    assert "before MPI_Send | Rank 0 on node: 9.00 ms" in timeline.read(0, 0.015)
    timeline.mouse_at(0, 0.0005).perform()
    assert every(timeline.page, ".tip:not([hidden]) p")[0] == "MPI_Init"


def test_a_message_is_an_arrow_and_the_critical_path_avoids_the_waiting_rank(show, tiny):
    timeline = Timeline(show("report", tiny))
    (x1, y1), (x2, y2) = timeline.position(0, 0.010), timeline.position(1, 0.024)
    assert timeline.is_inked(0.7 * x1 + 0.3 * x2, 0.7 * y1 + 0.3 * y2, reach=2)
    assert not timeline.is_inked(0.2 * x1 + 0.8 * x2, y1, reach=2)
    lane = timeline.canvas.size["height"] / 2
    x, _ = timeline.position(0, 0.008)
    assert [timeline.is_inked(x, lane * (rank + 1) - 7) for rank in (0, 1)] == [True, False]


def test_the_mouse_zooms_about_the_pointer_and_drags(show, tiny):
    timeline = Timeline(show("report", tiny))
    timeline.mouse_at(0, 0.020).double_click().perform()
    assert timeline.view() == pytest.approx([0.015, 0.02275], abs=1e-4)
    quarter = timeline.canvas.size["width"] // 4
    timeline.mouse_at(0, 0.020).click_and_hold().move_by_offset(quarter, 0).release().perform()
    assert timeline.view() == pytest.approx([0.01306, 0.02081], abs=1e-4)
    ActionChains(timeline.page).key_down(Keys.CONTROL).scroll_from_origin(
        ScrollOrigin.from_element(timeline.canvas), 0, -120).key_up(Keys.CONTROL).perform()
    assert timeline.length() == pytest.approx(0.031 / 8)
    axis = timeline.page.find_element(By.CSS_SELECTOR, ".timeline .axis")
    ActionChains(timeline.page).click_and_hold(axis).move_by_offset(quarter, 0).release().perform()
    assert timeline.length() == pytest.approx(0.031 / 32, rel=0.02)


def test_keys_zoom_move_and_step_through_calls(show, tiny):
    timeline = Timeline(show("report", tiny))
    timeline.canvas.send_keys("+", Keys.ARROW_RIGHT)
    assert timeline.view() == pytest.approx([0.031 * 0.35, 0.031 * 0.85])
    timeline.canvas.send_keys(Keys.HOME, Keys.ARROW_DOWN, ".")
    assert timeline.view() == pytest.approx([0, 0.031]) and "200 B to rank 1" in timeline.chosen()
    timeline.canvas.send_keys(Keys.ARROW_DOWN)
    assert timeline.chosen().startswith("MPI_Wait | Rank 1")


def test_fingers_pinch_drag_and_tap(show, tiny):
    timeline = Timeline(show("report", tiny, width=390, touch=True))
    [box] = every(timeline.page, "canvas", "node.getBoundingClientRect()")

    def touch(*moments):
        kinds = ["touchStart", *["touchMove"] * (len(moments) - 1), "touchEnd"]
        for kind, shares in zip(kinds, [*moments, []]):
            points = [{"x": box["left"] + share * box["width"], "y": box["bottom"] - 15, "id": i}
                      for i, share in enumerate(shares)]
            timeline.page.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            timeline.settle()

    touch([0.4, 0.6], [0.25, 0.75], [0.1, 0.9])
    assert timeline.view() == pytest.approx([0.031 * 3 / 8, 0.031 * 5 / 8], rel=0.02)
    touch([0.3], [0.5], [0.8])
    assert timeline.view() == pytest.approx([0.031 / 4, 0.031 / 2], rel=0.03)
    touch([0.5])
    assert timeline.chosen().startswith("MPI_Wait | Rank 1")


def test_a_large_run_has_a_step_in_full_and_a_command_for_the_rest(show, chatty):
    timeline = Timeline(show("report", chatty))
    timeline.follow("A typical step")
    begin, end = timeline.view()
    assert end - begin == pytest.approx(1.25e-6, rel=0.01) and timeline.texts(".status code") == []
    assert re.fullmatch(r"0\.\d+ s \+", timeline.texts(".origin")[0])
    assert len(set(timeline.texts(".axis span"))) >= 4
    round_start = -(-(begin - 0.2 - 300e-9) // 1e-6) * 1e-6 + 0.2
    assert "MPI_Recv in main (ping_pong.c:31)" in timeline.read(1, round_start + 300e-9)

    far = 0.25 if begin > 0.35 else 0.45
    timeline.follow("Whole run")
    for _ in range(5):
        timeline.mouse_at(0, far).double_click().perform()
        time.sleep(0.6)  # or the next clicks would count with these
    [command] = timeline.texts(".status code")
    words = shlex.split(command)
    assert words[:3] == ["mpiwhy", "report", str(chatty)] and words[-2:] == ["-o", "part.html"]
    part = Timeline(show(*words[1:-2]))
    begin, end = part.view()
    assert begin < far < end and "No single calls in this page" not in part.texts(".legend span")


def test_a_part_has_the_runs_own_times(show, tiny):
    timeline = Timeline(show("report", tiny, "--from", "8ms", "--to", "25ms"))
    assert timeline.view() == pytest.approx([0.008, 0.025]) and timeline.texts(".axis span")[0] == "8 ms"
    assert "1.00 ms from 0.0100" in timeline.read(0, 0.0105)
    assert "at least 14.0 ms" in timeline.read(1, 0.015)


@pytest.mark.parametrize("width", [390, 1000])
def test_of_1024_ranks_the_slow_host_is_apart_and_the_verdict_leads_to_its_calls(show, large, width):
    timeline = Timeline(show("report", large, width=width))
    names = timeline.names()
    assert len(names) == 33 and {"node0 +1", "node32", "node33"} <= set(names)
    assert every(timeline.page, ".timeline .names > *", "node.scrollWidth > node.clientWidth") == [False] * 33
    timeline.follow("See the calls behind this")
    assert re.search(rf"before MPI_Irecv in exchange \(halo.c:40\) \| Rank 5\d\d on node32{DOMAIN}: 15\d ms",
                     timeline.chosen())
    assert {f"Rank {rank}" for rank in range(512, 528)} <= set(timeline.names())
    assert 0.15 < timeline.length() < 0.5
    assert timeline.is_on_screen(".axis") and timeline.is_on_screen(".chosen")
    timeline.canvas.send_keys(*[Keys.ARROW_DOWN] * 40, ".")
    assert "MPI_" in timeline.chosen() and timeline.is_on_screen(".axis")
    assert timeline.is_on_screen(".names > :last-child")


@pytest.mark.parametrize("width", [360, 1000])
def test_no_labels_overlap_or_leave_the_page_with_long_host_names(show, large, width):
    page = show("report", large, width=width, scheme="dark")
    for picture in every(page, ".plot > svg, .axis", """[...node.querySelectorAll(":scope > text, span")]
            .filter(label => label.style.visibility != "hidden")
            .map(label => [label.textContent, label.getBoundingClientRect()])"""):
        for i, (text, a) in enumerate(picture):
            assert 0 <= a["left"] and a["right"] <= width and "example" not in text, text
            assert not [other for other, b in picture[:i] if a["left"] < b["right"] and b["left"] < a["right"]
                        and a["top"] < b["bottom"] - 3 and b["top"] < a["bottom"] - 3], text


def test_back_returns_to_the_stretch_before(show, large):
    timeline = Timeline(show("report", large))
    timeline.follow("A typical step")
    step = timeline.view()
    timeline.follow("Whole run")
    assert timeline.length() > 3
    timeline.page.back()
    assert timeline.view() == step


def test_a_gap_tells_its_place(show, tmp_path):
    launch(tmp_path, MPICH.scenario(1, "parts", output="trace"))
    timeline = Timeline(show("report", tmp_path / "trace"))
    begin, end = timeline.view()
    place = answer("report", tmp_path / "trace")["places"][0]
    assert f"| In {place['caller']} (sampled.cpp:{place['line']})" in timeline.read(0, (begin + end) / 2)


def test_a_hung_jobs_page_begins_with_who_waits_and_leads_to_the_stuck_call(show, tmp_path):
    with killed_afterwards(tmp_path, MPICH.scenario(2, "stuck", "cycle")):
        wait_until((tmp_path / "waiting").exists)
        wait_until(lambda: answer("report", "--live", tmp_path / "trace")["hang"], seconds=20)
        time.sleep(1)
    timeline = Timeline(show("report", tmp_path / "trace"))
    assert "long_jobs.cpp" in every(timeline.page, "main > section")[0]
    assert "Waiting that never ended" in timeline.texts(".legend span")
    timeline.follow("See the calls behind this")
    found = re.match(r"MPI_Recv in .*long_jobs.cpp.* \| Rank (\d).*never returned: it waits for rank (\d)",
                     timeline.chosen())
    assert found and set(found.groups()) == {"0", "1"}, timeline.chosen()


def test_a_ranks_gpu_has_a_lane(show, tmp_path):
    StandIn(tmp_path).report(0, 10, 0, 40, 0)
    timeline = Timeline(show("report", tmp_path / "trace"))
    assert timeline.names() == ["Rank 0", "GPU", "Rank 1", "GPU"]
    assert timeline.read(3, 0.8 * timeline.view()[1]).startswith("GPU of rank 1 | It ran kernels for")


def test_names_like_markup_stay_text(show, tmp_path):
    name = "</script><img src=x>"
    timeline = Timeline(show("report", write_tiny_trace(tmp_path / "<!--<script>", host=name)))
    assert name in timeline.read(1, 0.015) and every(timeline.page, "img") == []
