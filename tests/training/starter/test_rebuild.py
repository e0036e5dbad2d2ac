"""The documented rebuild command, on a little text and a tiny random encoder."""

import string

import pytest
import typer
from transformers import BertConfig, BertModel, BertTokenizer
from typer.testing import CliRunner

from regdesk.paths import SAMPLE_REPORTS
from regdesk.training.augmentation.augmenter import EpochMix
from regdesk.training.data.written_reports import WRITTEN_FOLDER
from regdesk.training.starter import stages
from regdesk.training.starter.__main__ import rebuild
from tests.intake.files import write_csv

HANDLING = (
    "The specimen is received fresh in one container and is inked and sliced and then placed in formalin overnight."
)
BENIGN_PART = "Margin of the specimen, excision: benign fibrous and fatty tissue with no significant change."


def real_reports(path):
    rows = [
        [
            f"H{n}",
            f"{organ}: carcinoma. {HANDLING} {organ} tumor. {BENIGN_PART} Tumor in {n % 2} of 9 nodes. {HANDLING}",
            group,
            spread,
        ]
        for organ, group in (("Breast", "BR"), ("Colon", "GI"), ("Lung", "LU"))
        for n, spread in enumerate(["negative", "positive"] * 8)
    ]
    return write_csv(path, [["hospital", "text", "tumor_group", "metastasis"], *rows])


def icdo_tables(folder):
    folder.mkdir()
    write_csv(folder / "primarySite.csv", [["C509", "Breast, NOS"]])
    write_csv(folder / "histologicTypeIcdO3_allTerms.csv", [[8500, 3, "Duct carcinoma"], [8850, 0, "Lipoma, NOS"]])
    write_csv(folder / "seer-site-histology-frequency-female.csv", [[3.1, "C509", 8500, 3]])
    return folder


def written_reports(folder):
    for split, name in (("train", "digestive_01.txt"), ("dev", "everyday_01.txt")):
        (folder / split).mkdir(parents=True)
        (folder / split / name).write_bytes((WRITTEN_FOLDER / split / name).read_bytes())
    return folder


def tiny_bert(folder):
    letters = [prefix + letter for letter in string.ascii_lowercase + string.digits for prefix in ("", "##")]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters]
    BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    size = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(pieces), **size)).save_pretrained(folder)
    return folder


def stop(*_):
    raise MemoryError


def test_a_stopped_build_goes_on_and_gives_a_model_that_defers_what_it_cannot_vouch_for(
    tmp_path, regdesk, csv_rows, monkeypatch
):
    for mix in ("_FIRST_MIX", "_SECOND_MIX"):
        monkeypatch.setattr(stages, mix, EpochMix(written=100, generated=150, icdo=20, real=20))
    app, model, checkpoints = typer.Typer(), tmp_path / "model", tmp_path / "checkpoints"
    app.command()(rebuild)
    arguments = [real_reports(tmp_path / "real.csv"), icdo_tables(tmp_path / "icdo"), "-o", model, "--effort", 0.01]
    arguments += ["--written", written_reports(tmp_path / "written"), "--pretrained", tiny_bert(tmp_path / "bert")]
    arguments = list(map(str, [*arguments, "--checkpoints", checkpoints]))

    with monkeypatch.context() as patched, pytest.raises(MemoryError):
        patched.setattr(stages.StarterBuild, "_train_second_stage", stop)
        CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert not model.exists()
    monkeypatch.setattr(stages.StarterBuild, "_train_first_stage", stop)
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    assert not any(checkpoints.iterdir())

    assert regdesk("classify", SAMPLE_REPORTS, "-o", tmp_path / "out.csv", "--model", model).code == 0
    rows = csv_rows(tmp_path / "out.csv")
    assert len(rows) == len(csv_rows(SAMPLE_REPORTS))
    assert {row["tumor_group_status"] for row in rows} == {"review"}
    assert not any(b"site-packages" in path.read_bytes() for path in model.iterdir())
