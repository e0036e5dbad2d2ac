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
from regdesk.ui.help.menu import TEACHING, TOPICS
from regdesk.ui.theme import DARK, LIGHT, apply_theme


def choose(user, text):
    next(each for each in user.window.findChildren(QAction) if each.text().replace("&", "") == text).trigger()
    user.wait()


def resolves(address):
    if not address.hasFragment():
        return manual.locate(address.path())
    found = manual.chapter(address.path())
    return found and address.fragment() in [heading.anchor for heading in found.headings]


@pytest.fixture
def book(user):
    choose(user, "Manual")
    yield user.window.help.manual
    user.window.help.manual.close()


def test_every_link_and_image_resolves():
    pages = manual.contents()
    assert {f"/docs/{file.name}" for file in (Path(__file__).parents[2] / "docs").glob("*.md")} <= set(pages)
    links = [("Help", QUrl(place)) for place in (*TOPICS.values(), TEACHING, manual.LICENSE)]
    for page in pages:
        for kind, target in re.findall(r'<\w+ (href|src)="([^"]*)"', manual.chapter(page).html):
            if kind == "src" or not target.startswith("https://"):
                links.append((page, QUrl(page).resolved(QUrl(unescape(target)))))
    assert [(page, address.toString()) for page, address in links if address.scheme() or not resolves(address)] == []


def test_f1_opens_the_section_for_the_page_on_screen(user):
    user.window.go_to("Patients")
    QTest.keyClick(user.window, Qt.Key.Key_F1)
    book = user.window.help.manual
    assert book.isVisible() and book.contents.currentItem().text(0) == "Patients"
    assert book.reader.verticalScrollBar().value() > 0
    book.close()


def test_links_lead_between_pages_and_back_but_never_outside(book, monkeypatch):
    monkeypatch.setattr(QDesktopServices, "openUrl", pytest.fail)
    reader, first = book.reader, book.reader.toPlainText()
    reader.anchorClicked.emit(QUrl("workspace.md#keys"))
    assert reader.toPlainText().startswith("The workspace") and reader.document().rootFrame().childFrames()  # Tables.
    for outside in ("https://example.invalid/", "../docs/../../pyproject.toml", "file:///docs/files.md"):
        reader.anchorClicked.emit(QUrl(outside))
        assert reader.source().path() == "/docs/workspace.md" and "copied" in book.note.text()
    reader.backward()
    assert reader.toPlainText() == first


def test_find_goes_on_through_the_other_pages(book):
    for words, found, note in (("minilm", "MiniLM", ""), ("no such words", "MiniLM", "does not have")):
        book.search.setText(words)
        QTest.keyClick(book.search, Qt.Key.Key_Return)
        assert book.reader.textCursor().selectedText() == found and note in book.note.text()


def test_pictures_fit_and_colors_follow_the_theme(book):
    page = next(page for page in manual.contents() if "<img" in manual.chapter(page).html)
    book.open_at(page)
    source = re.search(r'<img src="([^"]*)"', manual.chapter(page).html)[1]
    picture = book.reader.document().resource(QTextDocument.ResourceType.ImageResource, QUrl(source))
    assert 100 < picture.width() < book.reader.viewport().width()
    try:
        apply_theme(QApplication.instance(), DARK)
        QApplication.processEvents()
        assert DARK.accent.lower() in book.reader.toHtml() and LIGHT.accent.lower() not in book.reader.toHtml()
    finally:
        apply_theme(QApplication.instance(), LIGHT)


def test_about_leads_to_the_licence(user, book):
    choose(user, "About regdesk")
    next(each for each in user.dialog.buttons.buttons() if each.text() == "&Licence").click()
    assert "TERMS AND CONDITIONS" in book.reader.toPlainText()


def test_the_self_test_runs_from_the_menu(user, monkeypatch):
    monkeypatch.setattr(runner, "_CHECKS", {"Keyring": runner._CHECKS["Keyring"]})
    choose(user, "Run the self-test")
    assert "The self-test passed" in user.sees()
    assert re.search("Keyring +absent", user.dialog.findChild(QPlainTextEdit).toPlainText())
