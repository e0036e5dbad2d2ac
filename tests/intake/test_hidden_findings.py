"""Wherever a cancer is written in a benign report's row, message or document, it is never an automatic NONE."""

from base64 import b64encode

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from regdesk.domain.errors import UserError
from regdesk.domain.report import Change
from regdesk.domain.result import result_for_version
from tests.intake import files
from tests.intake.files import drawn, message, obr, obx, read

BENIGN = "Gallbladder, cholecystectomy: chronic cholecystitis."
quick = settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
cancers = st.sampled_from(
    [
        "Rectum, biopsy: invasive adenocarcinoma.",
        "DEEPER LEVELS SHOW INVASIVE MELANOMA",
        "Lymph node: diffuse large B-cell lymphoma",
        "Seminoma",
        "Invasive carcinoma.",
    ]
)
HEADERS = ["Accession", "MRN", "Collected", "Lab", "Status", "Report", "Pathologist", "SSN", "Morphology", "Misc", ""]
TABLES = {
    "csv": files.write_csv,
    "xlsx": lambda path, rows: files.write_xlsx(path, Data=rows),
    "xls": files.write_xls,
    "ods": lambda path, rows: files.write_ods(path, [map(files.ods_cell, row) for row in rows]),
    "html": files.write_html,
}


@pytest.fixture
def codes(starter):
    """The automatic tumor group of each report in a file. A file that is refused has none."""

    def of(path):
        try:
            reports = read(path).reports
        except UserError:
            return []
        outputs = starter.predict([report.text for report in reports])
        results = (
            result_for_version(report, output.predictions, starter.version, None, Change.NEW, starter.tasks)
            for report, output in zip(reports, outputs, strict=True)
        )
        return [result.answers["tumor_group"].code for result in results]

    return of


@pytest.mark.parametrize("suffix", TABLES)
@quick
@given(cancers, st.integers(0, len(HEADERS)), st.booleans())
def test_in_any_column(tmp_path, codes, suffix, cancer, column, replaces):
    rows = [[f"B25-{n}", "7", "2025-01-23", "Bay", "Final", BENIGN, "Dr A", "", "", "", "", ""] for n in range(5)]
    rows[-1][column] = cancer if replaces else f"{rows[-1][column]} {cancer}"
    found = codes(TABLES[suffix](tmp_path / f"a.{suffix}", [HEADERS, *rows]))
    assert found.count("NONE") == 4


@quick
@given(cancers, st.integers(0, 9), st.integers(1, 24), st.integers(0, 9))
@pytest.mark.parametrize("where", ["field", "component"])
def test_in_any_field(tmp_path, codes, where, cancer, segment, field, component):
    segments = message(
        "PV1|1", "ORC|RE", obr(), "NTE|1", obx(BENIGN), "OBX|2|CWE|Q^Question||A^Answer", "SPM|1", "ZXY|1"
    )
    fields = (segments[segment] + "|" * 25).split("|")
    if where == "field":
        fields[field] += f" {cancer}"
    else:
        fields[field] += "^" * (component + 1) + cancer
    segments[segment] = "|".join(fields).rstrip("|")
    assert "NONE" not in codes(files.write_hl7(tmp_path / "a.hl7", *segments))


@quick
@given(
    cancers,
    st.integers(1, 4),
    st.sampled_from(
        ["{}", "ADD|{}", "NTE|1||{}", "QRS|{}", "ZZ1|1|{}", "OBX|2|ED|X||^TEXT^^Base64^{1}", "OBX|2|XX|X||{}"]
    ),
)
def test_in_any_segment(tmp_path, codes, cancer, position, segment):
    segments = message(obr(), obx(BENIGN))
    assert codes(files.write_hl7(tmp_path / "a.hl7", *segments)) == ["NONE"]
    segments.insert(position, segment.replace("{1}", b64encode(cancer.encode()).decode()).replace("{}", cancer))
    assert "NONE" not in codes(files.write_hl7(tmp_path / "a.hl7", *segments))


@quick
@given(cancers, st.integers(0, 2), st.integers(5, 300), st.integers(10, 680), st.integers(0, 4))
def test_on_any_page(tmp_path, codes, cancer, page, x, y, kind):
    pages, place = [drawn(BENIGN, 50, 700)] * 3, f"/Rect[{x} {y} {x + 300} {y + 12}]"
    annotations = [
        [],
        [],
        [f"/Subtype/FreeText{place}/Contents({cancer})"],
        [f"/Subtype/Square{place}/Contents({cancer})"],
        [f"/Subtype/Widget/FT/Tx/T(f)/V({cancer}){place}"],
    ][kind]
    pages[page] += [drawn(cancer, x, y), f"0 1 -1 0 612 0 cm {drawn(cancer, x, 20 + y // 2)}", ""][min(kind, 2)]
    assert "NONE" not in codes(files.write_drawn_pdf(tmp_path / "a.pdf", *pages, annotations=annotations))


@quick
@given(
    cancers,
    st.sampled_from(
        [
            "Lab No: B25-011\n{0}\n\f{1}",
            "{1}\nLab No: B25-011\nDIAGNOSIS: {0}",
            "Lab No: B25-011\nDIAGNOSIS: {0}\nEND OF REPORT\n{1}",
            r"{{\rtf1 {0}\par {{\header {1}}}}}",
            r"{{\rtf1 {0}\par {{\*\shpinst{{\shptxt {1}}}}}}}",
            r"{{\rtf1 {0}}} {1}",
            "<html><p>{0}</p></html> {1}",
            '<html><p title="{1}">{0}</p></html>',
            "<html><p>{0}</p><{1}></html>",
        ]
    ),
)
def test_anywhere_in_a_text_file(tmp_path, codes, cancer, layout):
    assert "NONE" not in codes(files.write_text(tmp_path / "a.txt", layout.format(BENIGN, cancer)))
