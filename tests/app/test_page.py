"""The page in real Chromium."""

import base64
import io
import re
import shutil

import pytest
import requests
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from app.wording import say
from bench.print_samples import FONTS, render
from tests.inputs import GREYS, ORDINARY, UNUSUAL
from tests.pictures import photo, saved

CAT = re.compile("кіт|кота", re.IGNORECASE)
PLAYING = "player.src.startsWith('blob:') && !player.paused && player.currentTime > 0.1"
RULES = {
    "runOnly": ["wcag2a", "wcag2aa", "wcag2aaa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
}
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    film = tmp_path_factory.mktemp("camera") / "film.mjpeg"  # 30 frames a second
    scenes = [saved(photo(name).resize((640, 480))) for name in ("chelsea", "coffee")]
    film.write_bytes(scenes[0] * 30 * 8 + scenes[1] * 30 * 30)
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={film}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def visit(browser, server):
    contexts, faults = [], []

    def open_page(before="", **options):
        contexts.append(
            browser.new_context(**{"viewport": {"width": 390, "height": 844}, **options})
        )
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "console",
            lambda line: "Content Security Policy" in line.text and faults.append(line.text),
        )
        page.on(
            "request",
            lambda r: r.url.startswith((server, "blob:", "data:")) or faults.append(r.url),
        )
        page.add_init_script(before)
        page.goto(server)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def button(page, key):
    return page.get_by_role("button", name=say(f"page.{key}"), exact=True)


def choose(page, data, key="gallery"):
    with page.expect_file_chooser() as chooser:
        button(page, key).click()
    chooser.value.set_files({"name": "фото.jpg", "mimeType": "image/jpeg", "buffer": data})


def use_screen_reader(page):
    page.get_by_label(say("page.screen_reader")).check()


def until(page, condition):
    """wait_for_function needs eval, which the page's policy forbids."""
    for _ in range(400):
        if page.evaluate(condition):
            return
        page.wait_for_timeout(50)
    raise AssertionError(condition)


def accessible(page):
    violations = Axe().run(page, options=RULES).response["violations"]
    assert [(v["id"], v["nodes"][0]["html"]) for v in violations] == []


def announced(page, role="status"):
    return page.locator(f"main > .unseen[role={role}]")


def test_one_tap_shows_and_plays_and_the_screen_reader_stays_silent(visit, cat):
    page = visit()
    accessible(page)
    choose(page, cat, "camera")
    expect(page.locator("#spoken")).to_have_text(CAT)
    until(page, PLAYING)
    expect(announced(page)).to_be_empty()
    expect(page.get_by_alt_text(say("page.your_photo"))).to_be_visible()
    accessible(page)


def test_the_screen_reader_is_told_and_the_choice_is_remembered(visit, cat):
    page = visit()
    use_screen_reader(page)
    page.get_by_label(say("page.rate"), exact=True).select_option("2")
    page.reload()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    choose(page, cat)
    expect(announced(page)).to_have_text(CAT)
    tree = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    names = {node["nodeId"]: node.get("name", {}).get("value", "") for node in tree}
    (status,) = (node for node in tree if node.get("role", {}).get("value") == "status")
    assert {"name": "live", "value": {"type": "token", "value": "polite"}} in status["properties"]
    assert CAT.search(names[status["childIds"][0]])
    assert not any(url.endswith("/speech") for url in asked)
    expect(page.get_by_label(say("page.rate"), exact=True)).to_have_value("2")


def test_the_keyboard_alone(visit, cat_file):
    page = visit()
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Tab")
        expect(button(page, "camera")).to_be_focused()
        page.keyboard.press("Enter")
    chooser.value.set_files(cat_file)
    until(page, PLAYING)
    page.keyboard.press("Escape")
    assert not page.evaluate(PLAYING)
    page.keyboard.press("Alt+r")
    until(page, PLAYING)
    for key in ("gallery", "live", "repeat", "stop", "read", "copy"):
        page.keyboard.press("Tab")
        expect(button(page, key)).to_be_focused()


@pytest.mark.parametrize(
    "event",
    ["new ClipboardEvent('paste', {clipboardData: d})", "new DragEvent('drop', {dataTransfer: d})"],
)
def test_paste_and_drop(visit, cat, event):
    page = visit()
    page.evaluate(
        "(file) => { const d = new DataTransfer();"
        "d.items.add(new File([Uint8Array.from(atob(file), (c) => c.charCodeAt(0))], 'a.jpg'));"
        f"dispatchEvent({event}) }}",
        base64.b64encode(cat).decode(),
    )
    expect(page.locator("#spoken")).to_have_text(CAT)


def test_history_and_copying(visit, cat):
    page = visit(permissions=["clipboard-read", "clipboard-write"])
    choose(page, cat)
    expect(page.locator("#spoken")).to_have_text(CAT)
    button(page, "copy").click()
    assert CAT.search(page.evaluate("navigator.clipboard.readText()"))
    page.reload()
    expect(page.get_by_role("listitem")).to_have_text(CAT)
    button(page, "clear").click()
    page.reload()
    expect(page.get_by_role("listitem")).to_have_count(0)


def test_short_printed_text_is_copied_once(visit):
    page = visit(permissions=["clipboard-read", "clipboard-write"])
    choose(page, saved(render(["Молоко пастеризоване", "Гречана крупа"], "label", FONTS[0])))
    expect(page.locator("#text")).to_contain_text("Молоко")
    button(page, "copy").click()
    assert page.evaluate("navigator.clipboard.readText()").count("Молоко") == 1


SPY = (
    "const real = fetch;"
    "fetch = (url, o) => { if (url.startsWith('caption')) window.sent = o.body;"
    "return real(url, o) }"
)


def test_a_large_photo_is_sent_small_and_upright_and_a_heic_as_it_is(visit):
    page, tags = visit(SPY), Image.Exif()
    tags[0x0112] = 6
    choose(page, saved(photo().resize((4500, 3000)).rotate(90, expand=True), quality=97, exif=tags))
    expect(page.locator("#spoken")).to_have_text(CAT)
    width, height = page.evaluate("createImageBitmap(sent).then((b) => [b.width, b.height])")
    assert 2000 < width < 2600
    assert width > height

    heic = saved(photo("coffee"), "HEIF") + bytes(600_000)
    choose(page, heic)
    expect(page.locator("#spoken")).to_have_text(re.compile("кав"))
    assert page.evaluate("sent.size") == len(heic)


def test_printed_text_has_its_section_and_stays_text(visit):
    page = visit()
    choose(page, saved(render(["Вхід з двору", "<b>bold</b> text"], "sign", FONTS[0])))
    expect(page.locator("#spoken")).not_to_have_class(re.compile("hint"))
    with page.expect_request(re.compile("read=true")):
        button(page, "read").click()
    expect(page.get_by_role("region", name=say("page.text"))).to_contain_text("Вхід з двору")
    expect(page.locator("#text")).to_contain_text("<b>bold</b>")
    accessible(page)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda _: b"", "no_file"),
        (lambda _: b"plain text", "not_an_image"),
        (lambda cat: cat[:9000], "damaged_image"),
    ],
)
def test_a_bad_file_is_an_alert(visit, cat, change, code):
    page = visit()
    use_screen_reader(page)
    choose(page, change(cat))
    expect(announced(page, "alert")).to_have_text(say(f"error.{code}"))
    expect(button(page, "retry")).to_be_hidden()
    accessible(page)


def test_a_lost_connection_is_spoken_and_the_photo_is_kept(visit, cat):
    page = visit()
    with page.expect_response(lambda r: "Немає зв’язку" in (r.request.post_data or "")) as prepared:
        page.get_by_role("heading", level=1).click()
    prepared.value.finished()
    page.context.set_offline(True)
    choose(page, cat)
    expect(page.locator("#error")).to_have_text(say("page.offline"))
    until(page, PLAYING)
    accessible(page)
    page.context.set_offline(False)
    button(page, "retry").click()
    expect(page.locator("#spoken")).to_have_text(CAT)


def test_a_slow_answer_and_a_busy_server(visit, cat):
    page, held = visit(), []
    use_screen_reader(page)
    page.route("**/caption?*", lambda route: held.append(route))
    choose(page, cat)
    accessible(page)
    expect(announced(page)).to_have_text(say("page.slow"))
    held[0].fulfill(status=503, json={"detail": say("error.busy")})
    expect(announced(page, "alert")).to_have_text(say("error.busy"))
    expect(button(page, "retry")).to_be_visible()


def test_without_our_voice_the_screen_reader_takes_over(visit, cat):
    page = visit()
    page.route("**/speech", lambda route: route.fulfill(status=503))
    choose(page, cat)
    expect(announced(page)).to_have_text(CAT)


def test_the_live_camera_shutter(visit):
    page = visit(permissions=["camera"])
    button(page, "live").click()
    expect(button(page, "shutter")).to_be_focused()
    until(page, "document.getElementById('viewfinder').videoWidth > 0")
    assert button(page, "shutter").bounding_box()["height"] > 844 * 0.7
    button(page, "shutter").click()
    expect(page.locator("#live-text")).to_have_text(CAT)
    accessible(page)
    page.keyboard.press("Escape")
    until(page, "document.getElementById('viewfinder').srcObject === null")


def test_following_speaks_once_for_each_scene(visit):
    page, asked = visit(permissions=["camera"]), []
    use_screen_reader(page)
    page.on("request", lambda request: "/caption" in request.url and asked.append(request))
    button(page, "live").click()
    until(page, "document.getElementById('viewfinder').videoWidth > 0")
    button(page, "follow").click()
    expect(page.locator("dialog [role=status]")).to_have_text(CAT)
    expect(page.locator("dialog [role=status]")).to_have_text(re.compile("кав"))
    button(page, "close").click()
    expect(page.get_by_role("listitem")).to_have_count(2)
    assert len(asked) == 2


@pytest.mark.parametrize(
    ("before", "key"),
    [
        ("", "camera_refused"),
        (
            "navigator.mediaDevices.getUserMedia = async () => {"
            "throw new DOMException('', 'NotFoundError') }",
            "camera_missing",
        ),
        ("delete Navigator.prototype.mediaDevices", "camera_insecure"),
    ],
)
def test_a_camera_that_cannot_be_had_is_explained(visit, before, key):
    page = visit(before, permissions=[])
    button(page, "live").click()
    expect(page.locator("#error")).to_have_text(say(f"page.{key}"))
    accessible(page)


def test_without_javascript(visit, cat_file):
    page = visit(java_script_enabled=False)
    page.get_by_label(say("page.photo"), exact=True).set_input_files(cat_file)
    button(page, "describe").click()
    expect(page.locator("#spoken")).to_have_text(CAT)
    expect(page.locator("audio[controls]")).to_be_visible()
    expect(button(page, "camera")).to_be_hidden()


def test_it_installs_and_receives_a_shared_photo(visit, server, cat_file):
    page = visit()
    assert page.context.new_cdp_session(page).send("Page.getAppManifest")["errors"] == []
    manifest = requests.get(f"{server}/manifest.webmanifest", timeout=9).json()
    for icon in manifest["icons"]:
        size = Image.open(io.BytesIO(requests.get(server + icon["src"], timeout=9).content)).size
        assert "{}x{}".format(*size) == icon["sizes"]

    page.set_content("<form><input type=file></form>")  # what the phone's share sheet sends
    page.evaluate(
        "({action, method, enctype, params}) => {"
        "Object.assign(document.forms[0], {action, method, enctype});"
        "document.forms[0][0].name = params.files[0].name }",
        manifest["share_target"],
    )
    page.locator("input").set_input_files(cat_file)
    page.evaluate("document.forms[0].submit()")
    expect(page.get_by_role("listitem")).to_have_text(CAT)
    with page.expect_response(re.compile("read=true")) as again:
        button(page, "read").click()
    assert CAT.search(again.value.json()["caption"])


@pytest.mark.parametrize(
    "options",
    [{}, {"color_scheme": "dark"}, {"forced_colors": "active"}, {"reduced_motion": "reduce"}],
)
def test_320_pixels_wide_in_each_theme(visit, cat, options):
    page = visit(viewport={"width": 320, "height": 256}, **options)  # 1280×1024 at 400%
    choose(page, cat)
    expect(page.locator("#spoken")).to_have_text(CAT)
    accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    targets = page.locator("button:visible, select:visible, fieldset label").all()
    assert len(targets) > 10
    assert all(min(t.bounding_box()["width"], t.bounding_box()["height"]) >= 48 for t in targets)


def test_the_page_is_light_and_its_policy_strict(visit, server):
    sizes = visit().evaluate("performance.getEntries().map((entry) => entry.decodedBodySize ?? 0)")
    assert 15_000 < sum(sizes) < 60_000
    policy = requests.get(server, timeout=9).headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy


@pytest.mark.parametrize("options", [{}, {"color_scheme": "dark"}, {"forced_colors": "active"}])
def test_the_classifier_page_shows_ten_bars(visit, cat, options):
    page = visit(viewport={"width": 320, "height": 640}, **options)
    page.get_by_role("link", name=say("page.to_classes")).click()
    expect(page.get_by_text("літак, автомобіль, птах")).to_be_visible()
    accessible(page)
    page.set_input_files("#image", {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": cat})
    button(page, "classify").click()
    expect(page.locator("#spoken")).to_be_focused()
    expect(page.locator("#spoken")).to_have_text("Це кіт.")
    expect(page.get_by_role("row")).to_have_count(10)
    expect(page.get_by_role("row").first).to_contain_text(re.compile(r"кіт\s+(9\d|100)%"))
    widths = page.locator("rect").evaluate_all("bars => bars.map(bar => bar.getBBox().width)")
    assert widths[0] > 50 > 10 * widths[-1]
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    accessible(page)


def test_the_api_docs_load_from_this_server_and_can_be_tried(visit, server):
    page = visit()
    page.goto(f"{server}/docs")
    page.get_by_text("Say that the process answers.").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"alive"')


def test_every_ordinary_file_survives_the_browsers_shrinking(visit):
    page = visit()
    use_screen_reader(page)
    for case, build in (ORDINARY | GREYS | UNUSUAL).items():
        with page.expect_response(re.compile("/caption")) as answer:
            choose(page, build().ljust(600_000, b"\0"))  # a small file is sent as it is
        assert re.search("cat|kitten", answer.value.json()["caption_en"], re.IGNORECASE), case
