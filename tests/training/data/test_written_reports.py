import re
from collections import Counter

import pytest

from regdesk.domain.task import TUMOR_GROUP
from regdesk.training.data.example import DIAGNOSIS_CHANNEL, METASTASIS_CHANNEL, SCREEN_CHANNEL
from regdesk.training.data.screen import SCREEN
from regdesk.training.data.written_reports import WRITTEN_FOLDER, parse_marked_text, read_written


@pytest.fixture(scope="module")
def splits():
    return {name: read_written(WRITTEN_FOLDER / name) for name in ("train", "dev")}


def test_marks_become_evidence_and_leave_the_text():
    report = parse_marked_text("Node: {{suspicious for [[melanoma (1/2)]]}}. Margins clear.", "ME", "undetermined")
    assert report.text == "Node: suspicious for melanoma (1/2). Margins clear."
    spans = [
        report[report.first_evidence_span(channel)].text
        for channel in (DIAGNOSIS_CHANNEL, METASTASIS_CHANNEL, SCREEN_CHANNEL)
    ]
    assert spans == ["melanoma (1/2).", "suspicious for melanoma (1/2).", "suspicious for melanoma (1/2)."]


def test_no_report_comes_twice_within_or_across_the_splits(splits):
    texts = Counter(report.text.lower() for reports in splits.values() for report in reports)
    assert [text for text, count in texts.items() if count > 1] == []


def test_both_splits_cover_every_group_and_about_a_third_is_benign(splits):
    assert len(splits["train"]) >= 4000
    for reports in (splits["train"], splits["dev"]):
        groups = Counter(report.labels["tumor_group"] for report in reports if "tumor_group" in report.labels)
        assert min(groups[code] for code in TUMOR_GROUP.classes) >= 20
        assert 0.25 < groups["NONE"] / groups.total() < 0.4
        assert {report.labels["screen"] for report in reports} == SCREEN.classes.keys() - {"garbled"}


def test_labels_keep_the_guides_rules(splits):
    for report in (report for reports in splits.values() for report in reports):
        if report.labels.get("tumor_group") in ("NONE", "LY", "LK") and report.labels["screen"] == "clear":
            assert report.labels["metastasis"] == "negative", report.text


def test_tumor_codes_and_numbered_marks_never_reach_the_text(tmp_path):
    coded = "@T C67.9 8120/3 -\n@T C61.9 8140/3 - gleason=3+4\n[[Urothelial carcinoma]].\n[[2:Adenocarcinoma]]."
    (tmp_path / "two.txt").write_text(f"@@ GU negative\n{coded}\n")
    (report,) = read_written(tmp_path)
    assert (report.text, all(report.marks)) == ("Urothelial carcinoma.\nAdenocarcinoma.", True)


def test_coded_tumors_agree_with_their_reports_labels():
    files = [file.read_text("utf-8") for file in WRITTEN_FOLDER.glob("*/*.txt")]
    entries = [entry for file in files for entry in re.split(r"(?m)^@@ ", file)[1:]]
    assert len(entries) > 28_000
    for entry in entries:
        group, metastasis = entry.split()[:2]
        tumors = re.findall(r"(?m)^@T (.*)", entry)
        assert bool(tumors) == (group != "NONE"), entry
        assert any("spread=" in each for each in tumors) == (metastasis == "positive"), entry
        assert all(re.fullmatch(r"C\d\d\.\d \d{4}/[0-3] [a-z-]+( \w+=\S+)*", each) for each in tumors), entry


def test_every_real_report_has_its_tumors_coded_and_none_of_its_text():
    spread, tumors = (
        (WRITTEN_FOLDER / name).read_text().splitlines() for name in ("real_spread.txt", "real_tumors.txt")
    )
    assert {line[:12] for line in tumors} == {line[:12] for line in spread}
    coded = r"C\d\d\.\d(\|C\d\d\.\d)* \d{4}(\|\d{4})*/[0-3] [a-z-]+( \w+=[\w+?]{1,9})* words=[\d,-]+"
    assert [line for line in tumors if not re.fullmatch(rf"[0-9a-f]{{12}} (none|{coded})", line)] == []
