"""The Help menu and the manual's window."""

import re
from html import unescape
from pathlib import Path

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QAction, QDesktopServices, QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from regdesk.services.self_test import runner
from regdesk.ui.help import manual
from regdesk.ui.help.menu import PAGE_TOPICS, TEACHING_TOPIC
from regdesk.ui.theme import DARK, LIGHT, apply_theme


def trigger_action(user, text):
    next(each for each in user.window.findChildren(QAction) if each.text().replace("&", "") == text).trigger()
    user.wait()


def resolves(address):
    if not address.hasFragment():
        return manual.find_file(address.path())
    chapter = manual.load_chapter(address.path())
    return chapter and address.fragment() in [heading.anchor for heading in chapter.headings]


@pytest.fixture
def manual_window(user):
    trigger_action(user, "Manual")
    yield user.window.help.manual
    user.window.help.manual.close()


def test_every_link_and_image_resolves():
    pages = manual.chapter_paths()
    assert {f"/docs/{file.name}" for file in (Path(__file__).parents[2] / "docs").glob("*.md")} <= set(pages)
    links = [("Help", QUrl(place)) for place in (*PAGE_TOPICS.values(), TEACHING_TOPIC, manual.LICENSE)]
    for page in pages:
        for kind, target in re.findall(r'<\w+ (href|src)="([^"]*)"', manual.load_chapter(page).html):
            if kind == "src" or not target.startswith("https://"):
                links.append((page, QUrl(page).resolved(QUrl(unescape(target)))))
    assert [(page, address.toString()) for page, address in links if address.scheme() or not resolves(address)] == []


def test_f1_opens_the_section_for_the_page_on_screen(user):
    user.window.go_to("Patients")
    QTest.keyClick(user.window, Qt.Key.Key_F1)
    manual_window = user.window.help.manual
    assert manual_window.isVisible() and manual_window.contents.currentItem().text(0) == "Patients"
    assert manual_window.browser.verticalScrollBar().value() > 0
    manual_window.close()


def test_links_lead_between_pages_and_back_but_never_outside(manual_window, monkeypatch):
    monkeypatch.setattr(QDesktopServices, "openUrl", pytest.fail)
    browser, first = manual_window.browser, manual_window.browser.toPlainText()
    browser.anchorClicked.emit(QUrl("workspace.md#keys"))
    assert browser.toPlainText().startswith("The workspace") and browser.document().rootFrame().childFrames()  # Tables.
    for outside in ("https://example.invalid/", "../docs/../../pyproject.toml", "file:///docs/files.md"):
        browser.anchorClicked.emit(QUrl(outside))
        assert browser.source().path() == "/docs/workspace.md" and "copied" in manual_window.status_label.text()
    browser.backward()
    assert browser.toPlainText() == first


def test_find_goes_on_through_the_other_pages(manual_window):
    for words, expected, note in (("minilm", "MiniLM", ""), ("no such words", "MiniLM", "does not have")):
        manual_window.search.setText(words)
        QTest.keyClick(manual_window.search, Qt.Key.Key_Return)
        assert (
            manual_window.browser.textCursor().selectedText() == expected and note in manual_window.status_label.text()
        )


def test_pictures_fit_and_colors_follow_the_theme(manual_window):
    page = next(page for page in manual.chapter_paths() if "<img" in manual.load_chapter(page).html)
    manual_window.open_at(page)
    source = re.search(r'<img src="([^"]*)"', manual.load_chapter(page).html)[1]
    picture = manual_window.browser.document().resource(QTextDocument.ResourceType.ImageResource, QUrl(source))
    assert 100 < picture.width() < manual_window.browser.viewport().width()
    try:
        apply_theme(QApplication.instance(), DARK)
        QApplication.processEvents()
        assert (
            DARK.accent.lower() in manual_window.browser.toHtml()
            and LIGHT.accent.lower() not in manual_window.browser.toHtml()
        )
    finally:
        apply_theme(QApplication.instance(), LIGHT)


def test_about_leads_to_the_licence(user, manual_window):
    trigger_action(user, "About regdesk")
    next(each for each in user.dialog.buttons.buttons() if each.text() == "&Licence").click()
    assert "TERMS AND CONDITIONS" in manual_window.browser.toPlainText()


def test_the_self_test_runs_from_the_menu(user, monkeypatch):
    monkeypatch.setattr(runner, "_CHECKS", {"Keyring": runner._CHECKS["Keyring"]})
    trigger_action(user, "Run the self-test")
    assert "The self-test passed" in user.visible_text()
    assert re.search("Keyring +absent", user.dialog.findChild(QPlainTextEdit).toPlainText())
