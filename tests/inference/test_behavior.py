"""What must change the starter's answer, and what must not."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

CANCERS = [
    ("BR", "Left breast, upper outer quadrant, core biopsy", "invasive lobular carcinoma"),
    ("GI", "Descending colon at 45 cm, biopsy", "invasive adenocarcinoma"),
    ("GU", "Prostate, right mid, needle core", "acinar adenocarcinoma"),
    ("LU", "Lung, left upper lobe, transbronchial biopsy", "squamous cell carcinoma"),
    ("ME", "Skin, right calf, excision", "invasive melanoma"),
    ("GY", "Endometrium, pipelle biopsy", "endometrioid carcinoma"),
    ("HN", "Tongue, left lateral border, biopsy", "invasive squamous cell carcinoma"),
    ("LY", "Lymph node, right axilla, excision", "follicular lymphoma"),
    ("LK", "Bone marrow, aspirate and core", "acute myeloid leukemia"),
    ("SK", "Skin, nasal tip, shave", "basal cell carcinoma"),
    ("SA", "Retroperitoneal mass, core biopsy", "dedifferentiated liposarcoma"),
    ("NE", "Appendix, appendectomy", "well-differentiated neuroendocrine tumor"),
    ("CNS", "Brain, right parietal lobe, biopsy", "glioblastoma"),
]
LETTERHEAD = (
    "LAKESHORE CANCER INSTITUTE, Laboratory Services, 400 Mill Road. Tel. 555-0100. Printed 03/05/2026, page 1."
)
GROSS = " ".join(
    f"Container {n} is received in formalin with two identifiers. It holds rubbery tan tissue, {n + 3} x 2 x 1 mm, "
    f"which is inked, serially sliced, and submitted in cassettes {n}A to {n}D after {n + 6} hours of fixation."
    for n in range(1, 30)
)
each_cancer = pytest.mark.parametrize(("group", "site", "tumor"), CANCERS, ids=[cancer[0] for cancer in CANCERS])


@pytest.fixture
def predict(starter):
    return lambda text: starter.predict([text])[0].predictions


@each_cancer
def test_a_negation_changes_the_answer(predict, group, site, tumor):
    assert predict(f"{site}: {tumor}.")["tumor_group"].answer == group
    for negated in (f"negative for {tumor}", f"no evidence of {tumor}", f"{tumor} is not identified"):
        assert predict(f"{site}: {negated}.")["tumor_group"].suggested == "NONE"


@each_cancer
def test_moving_the_diagnosis_into_the_history_changes_the_answer(predict, group, site, tumor):
    predictions = predict(
        f"CLINICAL HISTORY: {tumor}, treated in 2020.\nDIAGNOSIS: {site}: fibrosis and chronic inflammation."
    )
    assert predictions["tumor_group"].suggested == "NONE"


@each_cancer
def test_a_positive_addendum_changes_the_group(predict, group, site, tumor):
    predictions = predict(f"{site}: no malignancy in the first sections.\nADDENDUM: Further levels show {tumor}.")
    assert predictions["tumor_group"].suggested == group


@pytest.mark.parametrize(("group", "site", "tumor"), CANCERS[:7], ids=[cancer[0] for cancer in CANCERS[:7]])
def test_metastasis_follows_negation_history_and_addendum(predict, group, site, tumor):
    report = f"DIAGNOSIS: {site}: {tumor}. Regional lymph nodes: "
    negative = report + "negative for metastatic tumor (0/5)."
    assert predict(report + "positive for metastatic tumor (2/5).")["metastasis"].answer == "positive"
    assert predict(negative)["metastasis"].answer == "negative"
    assert predict(f"HISTORY: Nodal metastasis in 2019. {negative}")["metastasis"].suggested == "negative"
    addendum = "ADDENDUM: Deeper levels reveal a 1 mm metastasis in one node."
    assert predict(f"{negative} {addendum}")["metastasis"].suggested == "positive"


@each_cancer
def test_case_changes_nothing_at_all_and_wrapping_not_the_answer(predict, group, site, tumor):
    report = f"DIAGNOSIS: {site}: {tumor}. The margins cannot be assessed in this specimen."
    for task, expected in predict(report).items():
        assert predict(report.upper())[task].scores == predict(report.lower())[task].scores == expected.scores
        for width in (25, 40, 72):
            assert predict(textwrap.fill(report, width, break_on_hyphens=False))[task].answer == expected.answer


@each_cancer
def test_a_letterhead_and_a_long_gross_description_do_not_change_the_answer(predict, group, site, tumor):
    diagnosis = f"DIAGNOSIS: {site}: {tumor}."
    for report in (f"{LETTERHEAD}\n{diagnosis}", f"GROSS: {GROSS}\n{diagnosis}", f"{diagnosis}\nGROSS: {GROSS}"):
        predictions = predict(report)
        assert (predictions["tumor_group"].suggested, predictions["metastasis"].suggested) == (group, "negative")
        assert tumor.split()[-1] in predictions["tumor_group"].evidence


def test_a_benign_brain_tumor_is_never_nothing_found(predict):
    for report in ("Dura, left parasagittal, resection: benign meningioma.", "Sella, resection: pituitary adenoma."):
        assert predict(report)["tumor_group"].suggested == "CNS"
    assert predict("Pituitary: benign adenoma. Negative for malignancy.")["tumor_group"].suggested == "CNS"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no text"),
        (" \n--- ", "no text"),
        ("Stomach, body, biopsy: scant atypical cells. Cannot exclude adenocarcinoma.", "whether this is cancer"),
        ("Bladder washing: suspicious for high-grade urothelial carcinoma.", "whether this is cancer"),
        ("Esophagus, 34 cm, biopsy: Barrett mucosa with high-grade dysplasia.", "rules differ"),
        ("Left ovary, oophorectomy: serous borderline tumor.", "rules differ"),
        (
            "A. Rectum, biopsy: invasive adenocarcinoma. B. Skin, shoulder, excision: malignant melanoma.",
            "two different",
        ),
        (
            "Lung, wedge: adenocarcinoma. Whether this is a new primary or a metastasis from her pancreatic tumor "
            "cannot be determined.",
            "whether this is a metastasis",
        ),
        (
            "MRI PELVIS WITH GADOLINIUM. Findings: a 4 cm enhancing rectal mass with restricted diffusion and "
            "enlarged mesorectal nodes. Impression: rectal carcinoma, T3 N1.",
            "not look like a pathology",
        ),
        (
            "Seen in oncology clinic before cycle 4. She has stage III breast cancer and tolerates paclitaxel well. "
            "BP 124/80, chest clear. Plan: continue, return in three weeks.",
            "not look like a pathology",
        ),
        ("Biopsie du sein droit : carcinome canalaire infiltrant de grade II, sans emboles vasculaires.", "English"),
        ("Biopsia de estómago: mucosa con gastritis crónica, sin evidencia de malignidad en la muestra.", "English"),
        ("t1;~ rn,.c Il|x qq0 w_e'r %h7 ;;kz v/n 0o(l. 1ii fj# ,rnm u~y 8b'' xw.l :q9 zt", "garbled"),
    ],
)
def test_what_needs_a_person_goes_to_review_with_its_own_reason(predict, text, reason):
    prediction = predict(text)["tumor_group"]
    assert prediction.answer == ""
    assert reason in str(prediction.reason)


def test_nothing_found_needs_more_confidence_than_any_other_answer(starter):
    for spec in starter.manifest.tasks:
        thresholds = dict(spec.thresholds)
        assert thresholds.pop(spec.task.nothing_found) > max(thresholds.values())
        assert len(thresholds) == len(spec.task.classes) - 1


def test_an_answer_does_not_depend_on_the_other_reports_of_a_run(starter, predict):
    texts = [f"{site}: {tumor}. {GROSS[: 37 * n]}" for n, (_, site, tumor) in enumerate(CANCERS)]
    for text, together in zip(texts, starter.predict(texts), strict=True):
        for task, alone in predict(text).items():
            assert list(together.predictions[task].scores) == pytest.approx(list(alone.scores), abs=1e-3)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.text(max_size=12) | st.sampled_from(["carcinoma.", "\n", " ", "\0", "0/3", "x" * 300, "[PAD]"])).map(
        "".join
    )
)
def test_any_text_gets_an_answer_whose_evidence_is_in_it(starter, text):
    for prediction in starter.predict([text])[0].predictions.values():
        assert 0 <= prediction.confidence <= 1
        assert text[prediction.evidence_start :].startswith(prediction.evidence)


def test_a_diagnosis_is_found_anywhere_in_a_huge_report(predict):
    diagnosis = "DIAGNOSIS: Liver, core biopsy: metastatic adenocarcinoma, consistent with a colorectal primary."
    for before in (0, 17, 30):
        predictions = predict(" ".join([GROSS] * before + [diagnosis] + [GROSS] * (30 - before)))
        assert (predictions["tumor_group"].suggested, predictions["metastasis"].suggested) == ("GI", "positive")
        assert "metastatic" in predictions["metastasis"].evidence
