"""The real server, in real Chromium."""

import shutil
import signal
import subprocess
import sys

import pypdfium2
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.workspace.clinic import MARKUP, NOTE, colitis_trial, index_trials

# Characters that Python and JavaScript count differently come before the evidence.
AWKWARD_NOTE = f"🩺🩺 {MARKUP}\n\n{NOTE}"


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
    if path is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        expect.set_options(timeout=30_000)
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """A script error or a breach of the content security policy fails the test."""
    page, faults = browser.new_page(viewport={"width": 1440, "height": 900}), []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda message: faults.append(message.text))
    yield page
    page.close()
    assert [fault for fault in faults if "status of 422" not in fault] == []


@pytest.fixture
def address(folder):
    """The server must log nothing, and end cleanly on Ctrl+C."""
    command = ["-m", "trialsieve", "serve", "--index", folder, "--port", "0", "--no-browser"]
    with subprocess.Popen(
        [sys.executable, *command], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        yield server.stdout.readline().strip()
        server.send_signal(signal.SIGINT)
        output, errors = server.communicate()
    assert (server.returncode, output, errors.splitlines()[1:]) == (0, "", [])


def drop_note(page, name):
    carried = page.evaluate_handle("new DataTransfer()")
    carried.evaluate("(to, [text, name]) => to.items.add(new File([text], name))", [NOTE, name])
    page.locator("h1").dispatch_event("drop", {"dataTransfer": carried})


def test_from_a_pasted_note_to_a_reviewed_list(page, address, folder):
    index_trials(folder, colitis_trial("MARKUP", f"- {MARKUP} ' \"", title=f"Colitis {MARKUP}"))
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(address)
    page.get_by_label("Note", exact=True).fill(AWKWARD_NOTE)
    page.keyboard.press("Control+Enter")
    bars, asks = page.locator("#trial-BARS"), page.locator("#trial-ASKS")

    bars.locator("summary").press("Enter")
    bars.get_by_role("button", name="Hypertension", exact=True).press("Enter")
    expect(page.locator("#record mark")).to_have_text(bars.locator("q").last.text_content())
    expect(page.locator("#record")).to_contain_text(MARKUP)

    answer = page.get_by_role("textbox", name="ECOG")
    answer.fill("ask the nurse")
    answer.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not understood")
    answer.fill("1")
    answer.press("Enter")
    expect(asks).to_have_attribute("data-verdict", "Likely eligible")

    bars.get_by_role("button", name="Override").last.press("Enter")
    page.keyboard.type("Well controlled\n")
    expect(bars).to_have_attribute("data-verdict", "Likely eligible")
    expect(bars.get_by_role("button", name="Override").last).to_be_focused()

    bars.get_by_role("button", name="Referred").press("Enter")
    page.keyboard.type("Called the desk\n")
    expect(page.locator(".chosen")).to_contain_text("617-555-0100")

    page.get_by_role("button", name="Fix hemoglobin").click()
    page.keyboard.type("Hemoglobin 7 g/dL\n")
    expect(page.locator("#trial-FITS")).to_have_attribute("data-verdict", "Ruled out")
    expect(page.locator(".chosen")).to_contain_text("The record has changed since.")

    page.locator("#phase-3").check()
    expect(page.locator("#trial-FITS")).to_have_count(0)

    page.locator("#save").click()
    page.keyboard.type("Zelda\n")
    expect(page.get_by_role("heading", level=1)).to_have_text("Zelda")
    assert page.title() == "Patient · trialsieve"
    page.go_back()
    page.get_by_role("button", name="Delete Zelda").click()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("None yet.")).to_be_visible()

    drop_note(page, "bed7.txt")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("bed7")

    page.get_by_role("link", name="Patients for a trial").click()
    page.get_by_label("IDs in the index").fill("BARS")
    drop_note(page, "bed7.txt")
    page.keyboard.press("Enter")
    expect(page.locator(".trial")).to_contain_text("bed7")
    expect(page.get_by_role("img", name="Rules out 1")).to_be_visible()
    assert all(url.startswith(address.partition("?")[0]) for url in requested)
    assert not any(word in url for url in requested for word in ("Zelda", "colitis", "bed7"))


def test_a_batch_report_can_be_searched_filtered_and_printed_offline(page, cli, folder, tmp_path):
    for name in ("first", "second"):
        (tmp_path / f"{name}.txt").write_text(AWKWARD_NOTE)
    options = "--index", folder, "--format", "html", "--output", "report.html"
    assert cli("match", "first.txt", "second.txt", *options, cwd=tmp_path).returncode == 0
    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    shown = page.locator(".trial:visible")
    expect(shown).to_have_count(0)

    page.get_by_role("link", name="second").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Trials for second")
    page.keyboard.press("/")
    page.keyboard.type("peak denver")
    expect(shown).to_have_count(1)
    expect(shown).to_contain_text("ASKS")
    page.get_by_role("searchbox").fill("")
    page.get_by_role("combobox", name="Verdict").select_option("Ruled out")
    expect(shown).to_have_count(1)
    expect(shown).to_contain_text("BARS")
    page.get_by_role("combobox", name="Verdict").select_option("")

    printed = "".join(
        sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.pdf())
    )
    assert "Trials for first" not in printed
    assert "Hemoglobin 11.2 g/dL" in printed
    assert "Expand all" not in printed
