"""regdesk train, on a small made-up registry and with little effort."""

import csv
import json
import random

import openpyxl
import pytest

from regdesk.cli import main, train_job
from regdesk.domain.errors import UserError
from regdesk.domain.registry.labels import task_named
from regdesk.domain.task import Task
from regdesk.inference.manifest import Manifest
from regdesk.paths import SAMPLE_REPORTS
from regdesk.training.data.written_reports import WRITTEN_FOLDER, read_written
from tests.intake.files import write_csv
from tests.training.registry import patients, reports_by_group, write_registry

QUICK = ("--effort", 0.05)
BREAST = "Left breast, core biopsy: invasive ductal carcinoma, grade 2."
COLON = "Sigmoid colon, biopsy: invasive adenocarcinoma, moderately differentiated."
BENIGN = "Gallbladder, cholecystectomy: chronic cholecystitis with gallstones. No malignancy."
LEUKEMIA = "Bone marrow, aspirate and biopsy: acute myeloid leukemia, 60% blasts."
ODD_PATIENTS = [
    ("MISCODED", "LU", [BREAST]),
    ("UNSUPPORTED", "GU", [BENIGN]),
    ("TWO", "BR+GI", [BREAST, COLON, BENIGN]),
    ("UNCODED", "", [COLON]),
    ("UNSEEN", "BR", []),
]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The defaults. Gives the arguments and the model's folder."""
    folder = tmp_path_factory.mktemp("trained")
    arguments = [*write_registry(folder, patients(160) + ODD_PATIENTS), *QUICK]
    with pytest.raises(SystemExit) as ended:
        main(list(map(str, ["train", *arguments, "-o", folder / "model"])))
    assert ended.value.code == 0
    return arguments, folder / "model"


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    """As for a large registry, which spares each test the loading of torch. `trained` has the child process."""
    monkeypatch.setattr(train_job, "_MAX_REPORTS_FOR_CHILD", 0)


@pytest.fixture
def classify(regdesk, csv_rows, tmp_path):
    def run(model, *texts):
        reports = write_csv(
            tmp_path / "new.csv", [["report_id", "text"], *(["R" + str(n), t] for n, t in enumerate(texts))]
        )
        assert regdesk("classify", reports, "-o", tmp_path / "out.csv", "--model", model).code == 0
        return csv_rows(tmp_path / "out.csv")

    return run


def sheet(workbook, name):
    book = openpyxl.load_workbook(workbook)
    (found,) = [each for each in book if name in each.title]
    return [[cell for cell in row if cell is not None] for row in found.iter_rows(values_only=True)]


def test_it_still_knows_benign_reports_and_groups_that_the_registry_lacks(trained, classify):
    rows = classify(trained[1], BREAST, BENIGN, LEUKEMIA)
    assert [row["tumor_group"] for row in rows] == ["BR", "NONE", "LK"]


def test_it_still_finds_one_cancer_among_many_benign_parts(trained, classify):
    (spec, _) = Manifest.load(trained[1]).tasks
    assert spec.cascade.check and spec.cascade.second
    reports = [f"{BENIGN}\n" * before + f"{COLON}\n" + f"{BENIGN}\n" * (20 - before) for before in (0, 9, 20)]
    assert {row["tumor_group"] for row in classify(trained[1], *reports)} <= {"GI", ""}


def test_the_other_task_keeps_its_answers(trained, regdesk, csv_rows, tmp_path):
    regdesk("classify", SAMPLE_REPORTS, "-o", tmp_path / "before.csv")
    regdesk("classify", SAMPLE_REPORTS, "-o", tmp_path / "after.csv", "--model", trained[1])
    before, after = (
        [{key: cell for key, cell in row.items() if key.startswith("metastasis")} for row in csv_rows(tmp_path / name)]
        for name in ("before.csv", "after.csv")
    )
    assert before == after


def test_the_most_relevant_report_is_the_one_about_the_cancer(trained, csv_rows):
    rows = csv_rows(trained[1] / "provenance.csv")
    assert list(rows[0]) == ["report_id", "patient_id", "attention", "relevance", "kept"]
    for who, _, texts in patients(160):
        own = [row for row in rows if row["patient_id"] == who]
        assert len(own) == len(texts)
        assert sum(float(row["attention"]) for row in own) == pytest.approx(1, abs=1e-3)
        assert max(own, key=lambda row: float(row["relevance"]))["report_id"] == f"{who}-0"
    kept = {row["report_id"] for row in rows if row["kept"] == "1"}
    assert {"TWO-0", "TWO-1"} <= kept
    assert kept.isdisjoint({"TWO-2", "MISCODED-0", "UNSUPPORTED-0", "UNCODED-0"})


def test_every_code_is_accounted_for(trained):
    rows = sheet(trained[1] / "findings.xlsx", "Codes")
    assert ["MISCODED", "LU", "the reports contradict it", "MISCODED-0", "They read as BR"] in rows
    assert ["UNSUPPORTED", "GU", "no report supports it"] in rows
    assert ["TWO", "BR", "explained", "TWO-0"] in rows
    assert ["TWO", "GI", "explained", "TWO-1"] in rows
    assert {row[0] for row in rows if "left out" in row} == {"UNCODED", "UNSEEN"}


def test_a_shared_model_holds_no_ids_and_nothing_is_left_behind(trained, regdesk, tmp_path):
    assert regdesk("models", "export", trained[1], "-o", tmp_path / "shared.regdesk-model").code == 0
    shared = (tmp_path / "shared.regdesk-model").read_bytes()
    assert b"P0007" not in shared
    assert b"MISCODED" not in shared
    assert sorted(path.name for path in trained[1].parent.iterdir()) == ["model", "reports.csv", "tumors.csv"]


def test_the_same_seed_gives_the_same_model(trained, regdesk, tmp_path):
    ran = regdesk("train", *trained[0], "-o", tmp_path / "again")
    assert "unmeasured" in ran.out
    assert (tmp_path / "again" / "manifest.json").read_text() == (trained[1] / "manifest.json").read_text()


def test_a_model_is_never_overwritten(trained, regdesk):
    ran = regdesk("train", *trained[0], "-o", trained[1])
    assert ran.code == 1
    assert "exists already" in ran.err


def test_one_action_compares_the_methods_from_scratch(less_training, regdesk, tmp_path):
    arguments = write_registry(tmp_path, patients(110))
    ran = regdesk("train", *arguments, "--encoder", "scratch", "--compare", "--effort", 0.01, "-o", tmp_path / "model")
    assert ran.code == 0
    rows = sheet(tmp_path / "model" / "findings.xlsx", "The methods")
    assert {"distil", "abmil-ws", "propagation", "concatenation"} <= {row[0] for row in rows if row}
    assert "too few of your reports have labels" in str(rows)
    # So little training cannot show the accuracy that auto-coding needs.
    assert json.loads((tmp_path / "model" / "manifest.json").read_text())["tasks"][0]["thresholds"] == {}


def test_a_new_task_needs_only_a_column(trained, regdesk, classify, tmp_path):
    organs = {"BR": ("=Breast", "=BREAST "), "GI": ("Gut", "gut")}
    rows = [
        [f"{group}{n}", text, spellings[n % 2]]
        for group, spellings in organs.items()
        for n, text in enumerate(random.Random(0).sample(reports_by_group()[group], 100))
    ]
    reports = write_csv(tmp_path / "labelled.csv", [["report_id", "text", "Organ System"], *rows])
    options = ("--task", "organ system", "--model", trained[1], "--threshold", "90%", "--effort", 0.3)
    assert regdesk("train", "--reports", reports, *options, "-o", tmp_path / "model").code == 0
    hedged = "Left breast, core biopsy: atypical cells, suspicious for invasive ductal carcinoma."
    breast, colon, benign, leukemia, doubt = classify(tmp_path / "model", BREAST, COLON, BENIGN, LEUKEMIA, hedged)
    assert doubt["organ_system_reason"] == doubt["tumor_group_reason"] != ""
    assert [row["organ_system_suggested"].lstrip("'") for row in (breast, colon, benign)] == ["=Breast", "Gut", "NONE"]
    assert leukemia["organ_system_status"] == "review"
    assert leukemia["tumor_group_confidence"] == classify(trained[1], LEUKEMIA)[0]["tumor_group_confidence"]
    clashing = ("--task", "Organ system status", "--model", tmp_path / "model", "-o", tmp_path / "clash")
    assert "both would have a column organ_system_status" in regdesk("train", "--reports", reports, *clashing).err


def test_the_registrys_own_groups_replace_the_starters(regdesk, classify, tmp_path):
    people = [(who, "Digestive" if code == "GI" else code, texts) for who, code, texts in patients(240)]
    ran = regdesk("train", *write_registry(tmp_path, people), "--method", "abmil-ws", *QUICK, "-o", tmp_path / "model")
    assert "GI as Digestive" in ran.out
    colon, leukemia = classify(tmp_path / "model", COLON, LEUKEMIA)
    assert (colon["tumor_group_suggested"], leukemia["tumor_group_suggested"]) == ("Digestive", "LK")


def test_hisan_says_that_it_keeps_local_words(less_training, regdesk, classify, tmp_path):
    options = ("--encoder", "hisan", "--method", "propagation", "--effort", 0.01)
    ran = regdesk("train", *write_registry(tmp_path, patients(110)), *options, "-o", tmp_path / "model")
    assert "words from your reports" in ran.out
    assert classify(tmp_path / "model", BREAST)[0]["tumor_group_status"] == "review"
    assert regdesk("models", "export", tmp_path / "model", "-o", tmp_path / "shared").code == 1


@pytest.mark.parametrize(
    ("people", "options", "cause"),
    [
        (patients(30), (), "found 30 patients"),
        (patients(120, ["BR"]), (), "at least two classes"),
        (patients(120), ("--method", "supervised"), "labelled or decided"),
        (patients(120), ("--task", "laterality"), "found 0 patients"),
        (patients(120), ("--task", "decided by"), "cannot name a task"),
        (patients(120), ("--threshold", "high"), "--threshold takes"),
    ],
)
def test_too_few_labels_get_an_explanation_and_no_model(people, options, cause, regdesk, tmp_path):
    ran = regdesk("train", *write_registry(tmp_path, people), *options, "-o", tmp_path / "model")
    assert ran.code == 1
    assert cause in ran.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["reports.csv", "tumors.csv"]


@pytest.mark.parametrize(("old", "new"), [("er", "er_status"), ("er_status", "ER")])
def test_no_two_tasks_share_a_column(old, new):
    known = [Task(old, old, {})]
    with pytest.raises(UserError, match="a column er_status"):
        task_named(new, known)
    assert task_named("er_percent", known).name == "er_percent"


def test_a_code_copied_onto_every_row_of_a_patient_is_not_a_report_label(regdesk, tmp_path):
    with (tmp_path / "joined.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [[f"{who}-{n}", who, text, code] for who, code, texts in patients(60) for n, text in enumerate(texts)]
        csv.writer(file).writerows([["report_id", "patient_id", "text", "Tumor Group"], *rows])
    ran = regdesk("train", "--reports", tmp_path / "joined.csv", "-o", tmp_path / "model")
    assert "counts as the patient's code" in ran.err


def test_cross_validation_judges_every_report_once_pooled_and_per_type(less_training, regdesk, tmp_path):
    gut = [each for each in read_written(WRITTEN_FOLDER / "train") if each.labels.get("tumor_group") == "GI"]
    reports = random.Random(0).sample(gut, 150)
    rows = [[f"R{n}", each.text, each.labels["metastasis"], "Gut"] for n, each in enumerate(reports)]
    file = write_csv(tmp_path / "labelled.csv", [["report_id", "text", "metastasis", "organ"], *rows])
    options = ("--task", "metastasis", "--method", "abmil-ws", "--per-type", "--type-column", "organ", *QUICK)
    ran = regdesk("train", "--reports", file, *options, "-o", tmp_path / "folds")
    assert "One model for all: 150 reports" in ran.out
    assert "One model for each type: 150 reports" in ran.out
    assert [path.name for path in (tmp_path / "folds").iterdir()] == ["findings.xlsx"]


def test_it_learns_a_labs_own_abbreviations(regdesk, classify, tmp_path):
    jargon = {"BR": "Mx block {}: QZK present", "LU": "Mx block {}: WVX present"}
    people = [(who, code, [jargon[code].format(n)]) for n, (who, code, _) in enumerate(patients(200, list(jargon)))]
    assert regdesk("train", *write_registry(tmp_path, people), "-o", tmp_path / "model").code == 0
    rows = classify(tmp_path / "model", *(text.format(999) for text in jargon.values()), BENIGN)
    assert [row["tumor_group_suggested"] for row in rows] == ["BR", "LU", "NONE"]
