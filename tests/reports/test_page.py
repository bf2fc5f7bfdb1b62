"""The page in a real browser. Every test also fails on a script error or a request."""

import re
from itertools import combinations

import pytest

from tests.learning.past import Year, plant_lesson, plant_result
from tests.reports.chromium import texts, titles, written
from tests.reports.stores import HOSTILE, commit_all, plant_shop
from tests.reports.texts import KNOWN, is_whole, random_texts
from tests.sandbox import Sandbox, make_env

pytestmark = pytest.mark.tools

VIEWS = ("lessons", "graph", "risk", "calibration", "attention")


@pytest.fixture(scope="module")
def shop(tmp_path_factory, scratch_path):
    folder = tmp_path_factory.mktemp("browse")
    repo = Sandbox(folder, make_env(folder / "home", scratch_path))
    repo.git("init", "-q", "shop")
    repo = repo.at("shop")
    plant_shop(repo)
    year = Year(seed=1)
    for days, right in ((200, False), (200, True), (200, True), (100, True)):
        year.change(days, "codex", "auth", 0.9, right, revert=True)
    year.write(repo)
    plant_result(repo, 0.6, right=True)
    return written(repo)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def focused(page):
    return page.evaluate("document.activeElement.id || document.activeElement.ariaLabel")


def test_search_ranks_titles_first_and_knows_endings_accents_and_paths(page, shop):
    page.goto(shop)
    for query, expected in {
        "webhook": ["Webhooks arrive twice", "Refund what was captured"],
        "inventory.py": ["Lock rows by SKU"],
        "CAFE refunding": ["Refund what was captured"],
        '"twice arrive" (': [],
        "retries": ["Webhooks arrive twice"],
    }.items():
        page.fill("#search", query)
        assert titles(page) == expected
    assert texts(page, "#lesson strong mark") == ["retry"]
    page.fill("#search", "fax")
    page.get_by_role("link", name="Show the 1 lesson that the filters hide").click()
    assert page.inner_text("#lesson .notice") == "Retired: nobody has one"


def test_filters_combine_and_live_in_the_address(page, shop):
    page.goto(shop)
    page.get_by_role("checkbox", name="billing 2").check()
    page.get_by_role("checkbox", name="Changed 1").check()
    assert page.url.endswith("#lessons?tag=billing&anchor=changed")
    page.reload()
    assert titles(page) == ["Refund what was captured"]
    for query, expected in {
        "type=decision&type=guardrail": ["Lock rows by SKU", "Keep the flag"],
        "tag=billing&tag=webhooks": ["Webhooks arrive twice"],
        "confidence=user-confirmed": ["Webhooks arrive twice"],
        "status=superseded&status=retired&sort=oldest": ["Send a fax", "Each event comes one time"],
    }.items():
        page.goto(f"{shop}#lessons?{query}")
        assert titles(page) == expected


def test_a_lesson_has_its_anchors_relatives_and_history(page, shop):
    page.goto(f"{shop}#twi")
    assert page.title() == "Webhooks arrive twice · shop"
    assert texts(page, ".prose li") == ["- handle_event claims it"]
    assert texts(page, ".anchors li") == ["hooks.py::handle_event fresh"]
    assert texts(page, ".related a") == ["Each event comes one time", "Refund what was captured"]
    confirmed, added = texts(page, ".timeline li > div")
    assert (confirmed, added[:9], added[20:]) == (
        "Confirmed by a person",
        "Added in ",
        "Write it down",
    )
    page.click(".prose a")
    page.wait_for_selector("#lesson h2:text('Lock rows by SKU')")
    assert texts(page, ".anchors li") == ["inventory.py It was at stock.py. moved"]
    assert texts(page, ".timeline li > div")[0] == "Disputed by codex"
    page.go_back()
    page.wait_for_selector("#lesson h2:text('Webhooks arrive twice')")
    page.goto(f"{shop}#lessons/%")
    assert texts(page, "#lesson h2") == ["This page has no such lesson"]


def test_the_keyboard_is_enough(page, shop):
    page.goto(f"{shop}#attention")
    press(page, "/", *"billing", "ArrowDown", "ArrowDown")
    chosen = page.get_attribute("#list", "aria-activedescendant")
    assert texts(page, f"#{chosen}[aria-selected=true] .title") == texts(page, "#lesson h2")
    assert (
        page.eval_on_selector(f"#{chosen}", "row => getComputedStyle(row).outlineStyle") == "solid"
    )
    press(page, "Enter")
    assert (focused(page), page.title()) == ("lesson", "Refund what was captured · shop")
    press(page, "Escape", "k")
    assert (focused(page), page.title()) == ("list", "Webhooks arrive twice · shop")
    press(page, "f", "Space")
    assert titles(page) == ["Webhooks arrive twice"]
    press(page, "Space", "2", "Tab", "Enter")
    page.wait_for_selector(".node[aria-current]:focus")
    assert (page.title(), focused(page)) == (
        "handle_event · shop",
        "handle_event: 2 lessons, symbol",
    )
    press(page, "1")
    assert (page.input_value("#search"), len(titles(page))) == ("billing", 2)
    press(page, "?")
    page.get_by_role("dialog", name="Keys").get_by_role("checkbox").uncheck()
    press(page, "Escape", "3")
    assert page.title() == "Lessons · shop"


def test_the_reports_show_the_figures_of_the_history(page, shop):
    page.goto(f"{shop}#graph/DeadlockError")
    assert texts(page, ".panel li") == ["Lock order solves DeadlockError", "Lock rows by SKU"]
    assert page.locator(".frame line.stated").count() == 1
    page.goto(f"{shop}#risk?surface=auth")
    assert texts(page, ".figures dd") == ["5", "100%", "1.00", "20%"]
    page.get_by_role("link", name="1 fixed or reverted").click()
    page.wait_for_selector(".bars [aria-current]")
    assert texts(page, "#view-risk .rows .bad") == ["reverted"]
    page.goto(f"{shop}#calibration")
    brier = (0.9**2 + 3 * 0.1**2 + 0.4**2) / 5
    assert texts(page, "#view-calibration .figures dd")[:2] == ["5", f"{brier:.3f}"]
    assert [text.strip() for text in page.locator(".diagram circle").all_text_contents()] == [
        "Stated 60%, held 100%: 1 result",
        "Stated 90%, held 75%: 4 results",
    ]
    page.goto(f"{shop}#attention/stale")
    assert texts(page, ".concerns li .aside") == ["refunds.py::refund changed", "legacy.py is gone"]


def test_the_theme_follows_the_system_until_it_is_switched(page, shop):
    def paper():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    page.emulate_media(color_scheme="dark")
    page.goto(shop)
    assert paper() == "rgb(19, 21, 23)"
    page.get_by_role("button", name="Dark theme", pressed=True).click()
    page.reload()
    assert paper() == "rgb(247, 247, 245)"


def test_a_narrow_window_shows_one_pane_and_never_scrolls_sideways(page, shop):
    page.set_viewport_size({"width": 360, "height": 700})
    for view in reversed(VIEWS):
        page.goto(f"{shop}#{view}")
        assert page.eval_on_selector(f"#view-{view}", "view => view.scrollWidth") == 360
    press(page, "j", "/", "Enter")
    assert (page.is_visible("#list"), page.is_visible("#lesson")) == (True, False)
    press(page, "Enter")
    assert (page.is_visible("#list"), texts(page, "#lesson h2")) == (False, [titles(page)[1]])
    press(page, "Escape")
    assert (focused(page), texts(page, "[aria-selected=true] .title")) == (
        "list",
        [titles(page)[1]],
    )


def test_an_empty_store_says_what_to_do(page, fresh):
    address = written(fresh)
    for view, command in zip(VIEWS, ("add", "add", "risk", "predict", None), strict=True):
        page.goto(f"{address}#{view}")
        press(page, "j")
        commands = texts(page, f"#view-{view} .empty .command")
        assert next((each.split()[2] for each in commands), None) == command


def test_hostile_text_stays_text(page, fresh):
    front = "tags: [__proto__, '<i>']\nentities: [constructor, '</script>']\nsource: '\u202e'"
    plant_lesson(fresh, "__proto__", "'<svg onload=attacked=1>\u202e'", front=front, body=HOSTILE)
    fresh.write("</script>.py", "x")
    commit_all(fresh, 1, "</script><b>\u202e")
    address = written(fresh)
    for view in reversed(VIEWS):
        page.goto(f"{address}#{view}")
        assert "\u202e" not in page.inner_html("main")
    assert texts(page, "#lesson h2") == ["<svg onload=attacked=1>[U+202E]"]
    markup, links, image = texts(page, ".prose p")
    assert markup == " ".join(HOSTILE.split("\n")[:2])
    assert links.endswith("bankexample.invalid (example.invalid)")
    assert image == "Image: pixel (example.invalid) user[U+202E]txt.exe &#x202E;"
    assert page.eval_on_selector_all(".prose a", "links => links.map(link => link.href)") == [
        "https://example.invalid/x",
        "https://example.invalid/pixel.png",
    ]
    page.hover(".prose a")
    assert page.locator("img, main script, main b, main i").count() == 0
    assert page.evaluate("window.attacked") is None


def test_the_policy_stops_markup_and_requests(browser, shop):
    page = browser.new_page()
    page.goto(shop)
    attempts = """async () => [
        await (async () => { document.body.innerHTML = "<b>"; })().catch((error) => error.name),
        await fetch("data:,x").catch((error) => error.name),
    ]"""
    assert page.evaluate(attempts) == ["TypeError", "TypeError"]
    page.close()


def test_a_long_list_and_a_dense_graph_draw_only_what_can_be_read(page, fresh):
    for n in range(300):
        body = f"`module_{n % 90}` calls `helper_{n % 7}` and `service_{n % 31}`."
        plant_lesson(fresh, f"n{n}", f"Case {n}", days=n, body=body)
    page.goto(written(fresh))
    press(page, "/", "Enter", "End")
    assert page.inner_text("#count") == "300 lessons"
    assert (titles(page)[-1], len(titles(page)) < 30) == ("Case 299", True)
    press(page, "2")
    boxes = page.eval_on_selector_all(
        ".node", "all => all.map(n => n.getBoundingClientRect().toJSON())"
    )
    assert 30 < len(boxes) <= 60
    for a, b in combinations(boxes, 2):
        beside = a["right"] <= b["left"] or b["right"] <= a["left"]
        assert beside or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
    page.get_by_role("searchbox", name="Find an entity").fill("module_89")
    page.click(".panel a")
    page.wait_for_selector(".node[aria-current]")
    assert texts(page, ".panel li") == ["Case 89", "Case 179", "Case 269"]


def test_no_typed_character_is_lost(page, fresh):
    table = "| Run | Why |\n|---|---|\n| `ps | grep x` | the last cell |"
    bodies = [*KNOWN, table, *("\n\n".join(random_texts(8, seed=seed)) for seed in range(25))]
    for number, body in enumerate(bodies):
        plant_lesson(fresh, f"n{number}", f"Case {number}", body=body)
    address = written(fresh)
    for number, body in enumerate(bodies):
        page.goto(f"{address}#lessons/n{number}")
        page.wait_for_selector(f"#lesson h2:text-is('Case {number}')")
        if body in KNOWN:
            assert texts(page, ".prose") == [body]
        elif body == table:
            assert texts(page, ".prose td") == ["ps | grep x", "the last cell"]
        else:  # a web address is its link's target, of which the host is shown
            assert is_whole(re.sub(r"\(https://\S*", "", body), page.inner_text(".prose")), body
