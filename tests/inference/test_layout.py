"""The starter on reports whose layout or logic carries the answer."""

import random
from string import ascii_uppercase

import pytest

from tests.inference.test_behavior import CANCERS

BENIGN_PARTS = [
    "Duodenum, second part, biopsy: normal villous architecture.",
    "Gastric antrum, biopsy: mild chronic gastritis, no Helicobacter seen.",
    "Transverse colon, polypectomy: hyperplastic polyp.",
    "Gallbladder, cholecystectomy: chronic cholecystitis and cholelithiasis.",
    "Skin, left shoulder, shave: seborrheic keratosis.",
    "Skin, neck, excision: fibroepithelial polyp.",
    "Soft tissue, back, excision: lipoma.",
    "Hernia sac, right groin: mesothelial-lined fibroadipose tissue.",
    "Endocervix, curettage: benign endocervical glands, negative for dysplasia and malignancy.",
    "Terminal ileum, biopsy: no diagnostic abnormality.",
]
RESECTIONS = [
    ("BR", "Right breast, mastectomy: invasive ductal carcinoma, grade 2.", "axillary"),
    ("GI", "Caecum, right hemicolectomy: invasive adenocarcinoma.", "pericolic"),
    ("LU", "Lung, right lower lobe, lobectomy: squamous cell carcinoma.", "hilar"),
]
FORMS = [  # With the nodes involved, and without.
    *(
        (f"Metastatic carcinoma in {{nodes}} nodes: {yes}", f"Metastatic carcinoma in {{nodes}} nodes: {no}")
        for yes, no in [("Yes", "No"), ("Present", "Absent"), ("Identified", "Not identified"), ("Y", "N"), ("2", "0")]
    ),
    ("Tumor in {nodes} nodes\tYes", "Tumor in {nodes} nodes\tNo"),
    ("Are any {nodes} nodes involved?\nYes", "Are any {nodes} nodes involved?\nNo"),
    ("Nodal metastasis  [X] Present  [ ] Absent", "Nodal metastasis  [ ] Present  [X] Absent"),
    ("[ ] Necrosis\n[x] Metastasis in {nodes} nodes", "[x] Necrosis\n[ ] Metastasis in {nodes} nodes"),
    ("Nodal metastasis:\n☐ Not identified\n☒ Present", "Nodal metastasis:\n☒ Not identified\n☐ Present"),
    (
        "___ All {nodes} nodes negative for tumor\n_X_ Tumor present in {nodes} nodes",
        "_X_ All {nodes} nodes negative for tumor\n___ Tumor present in {nodes} nodes",
    ),
    (
        "Nodes\tExamined\tPositive\nSentinel\t2\t0\nOther\t9\t1",
        "Nodes\tExamined\tPositive\nSentinel\t2\t0\nOther\t9\t0",
    ),
    (
        "Perineural invasion: no\nMetastatic carcinoma in lymph nodes 3",
        "Perineural invasion: yes\nMetastatic carcinoma in lymph nodes 0",
    ),
]
RARE_CANCERS = [
    "Sezary syndrome",
    "Polycythemia vera",
    "Refractory anemia with excess blasts",
    "Waldenstrom macroglobulinemia",
    "Mycosis fungoides",
    "Heavy chain disease",
    "Linitis plastica",
    "Klatskin tumor",
    "Askin tumor",
    "Yolk sac tumor",
    "Dysgerminoma",
    "Pineoblastoma",
    "Adamantinoma of long bones",
    "Chordoma",
    "Hypernephroma",
    "Malignant granular cell tumor",
    "Uterus, hysterectomy: carcinofibroma",
    "Carcinoma with osteoclast-like giant cells",
]


def predictions(starter, task, texts):
    return [output.predictions[task] for output in starter.predict(texts)]


def among(part, others, rng):
    """Reports that have `part` at a random place among 1 to 20 of the `others`."""
    for count in (1, 3, 8, 14, 20):
        parts = rng.choices(others, k=count)
        parts.insert(rng.randint(0, count), part)
        yield rng.choice(("\n", "\n\n", " ")).join(map("{}. {}".format, ascii_uppercase, parts))


@pytest.mark.parametrize(("group", "site", "tumor"), CANCERS, ids=[cancer[0] for cancer in CANCERS])
def test_a_cancer_among_benign_parts_is_never_auto_coded_as_anything_else(starter, group, site, tumor):
    reports = list(among(f"{site}: {tumor}.", BENIGN_PARTS, random.Random(group)))
    for prediction in predictions(starter, "tumor_group", reports):
        assert prediction.answer in (group, "")
        assert tumor.split()[-1] in prediction.evidence


@pytest.mark.parametrize("heading", ["", "ADDENDUM:\n", "COMMENT:\n", "Late remarks:\n"])
def test_a_cancer_above_a_benign_diagnosis_is_not_taken_for_history(starter, heading):
    reports = [f"{heading}{site}: {tumor}.\n\nFINAL DIAGNOSIS:\n{BENIGN_PARTS[3]}" for _, site, tumor in CANCERS]
    assert "NONE" not in [each.answer for each in predictions(starter, "tumor_group", reports)]


@pytest.mark.parametrize("finding", ["metastatic carcinoma in one node (1/3)", "one of two nodes with carcinoma"])
@pytest.mark.parametrize(("group", "diagnosis", "nodes"), RESECTIONS)
def test_a_positive_node_among_clear_ones_is_never_auto_coded_negative(starter, group, diagnosis, nodes, finding):
    clear = [f"Lymph nodes, {nodes}: {each}." for each in ("negative for carcinoma (0/2)", "no tumor seen", "benign")]
    parts = among(f"Lymph nodes, {nodes}: {finding}.", clear, random.Random(group + finding))
    answers = [each.answer for each in predictions(starter, "metastasis", [f"{diagnosis}\n{each}" for each in parts])]
    assert "negative" not in answers
    assert "positive" in answers


def test_many_benign_parts_are_auto_coded(starter):
    reports = list(among(BENIGN_PARTS[0], BENIGN_PARTS, random.Random(0)))
    assert [each.answer for each in predictions(starter, "tumor_group", reports)] == ["NONE"] * len(reports)


@pytest.mark.parametrize(("involved", "clear"), FORMS)
def test_flipping_a_forms_answer_or_moving_its_tick_flips_metastasis(starter, involved, clear):
    for form, expected in ((involved, "positive"), (clear, "negative")):
        reports = [f"{diagnosis}\n{form.format(nodes=nodes)}\nMargins: clear" for _, diagnosis, nodes in RESECTIONS]
        assert [each.suggested for each in predictions(starter, "metastasis", reports)] == [expected] * len(reports)


@pytest.mark.parametrize(("group", "site", "tumor"), CANCERS, ids=[cancer[0] for cancer in CANCERS])
def test_flipping_a_forms_answer_or_moving_its_tick_flips_the_group(starter, group, site, tumor):
    forms = [f"{tumor}: Yes", f"{tumor}: No", f"[ ] Benign\n[x] {tumor}", f"[x] Benign\n[ ] {tumor}"]
    suggested = [each.suggested for each in predictions(starter, "tumor_group", [f"{site}\n{each}" for each in forms])]
    assert suggested == [group, "NONE", group, "NONE"]


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("Dukes C1.", "positive"),
        ("Dukes B.", "negative"),
        ("16 of 17 nodes are free of tumour.", "positive"),
        ("17 of 17 nodes are free of tumour.", "negative"),
        ("Stage pT3 pN1b.", "positive"),
        ("Stage pT3 pN0.", "negative"),
        ("Two nodes hold metastatic carcinoma.\nAMENDED REPORT: on review all nodes are negative (0/14).", "negative"),
    ],
)
def test_metastasis_is_read_where_it_is_implied_or_withdrawn(starter, statement, expected):
    (prediction,) = predictions(starter, "metastasis", [f"{RESECTIONS[1][1]}\n{statement}"])
    assert prediction.suggested == expected


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("16 of 17 nodes are free of tumour.", "positive"),
        ("17 of 17 nodes are free of tumour.", "negative"),
        ("10/12 nodes negative.", "positive"),
        ("✓ Vascular invasion\n✓ Metastasis in nodes", "positive"),
        ("✓ Vascular invasion\n✗ Metastasis in nodes", "negative"),
    ],
)
def test_a_count_of_clear_nodes_or_a_cross_beside_a_tick_is_never_auto_coded_wrong(starter, statement, expected):
    (prediction,) = predictions(starter, "metastasis", [f"{RESECTIONS[1][1]}\n{statement}"])
    assert prediction.answer in (expected, "")


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        ("Pre-op diagnosis: lymphoma\nSpecimen: neck node\nDiagnosis: reactive hyperplasia, no lymphoma seen", "NONE"),
        ("Rectal adenocarcinoma, after chemoradiation.\nRectum, resection: no residual carcinoma.", "NONE"),
        ("Gallbladder: chronic cholecystitis.\nNote: more blocks reveal a 3 mm invasive adenocarcinoma.", "GI"),
        ("Skin, back: melanoma in situ.\nAMENDED: the diagnosis is withdrawn. This is a benign nevus.", "NONE"),
    ],
)
def test_history_fields_and_later_notes_are_told_from_the_diagnosis(starter, report, expected):
    assert predictions(starter, "tumor_group", [report])[0].suggested == expected


def test_a_rare_cancer_is_never_auto_coded_as_no_cancer(starter):
    reports = [f"{heading}{name}" for name in RARE_CANCERS for heading in ("", "FINAL DIAGNOSIS:\nBiopsy: ")]
    answers = [each.answer for each in predictions(starter, "tumor_group", reports)]
    assert [report for report, answer in zip(reports, answers, strict=True) if answer == "NONE"] == []
