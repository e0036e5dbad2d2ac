"""regdesk evaluate --language-model, with two small models from Hugging Face."""

import csv
import shutil
import socket

import openpyxl
import pytest
from transformers import BertConfig, BertModel

from regdesk.domain.errors import UserError
from regdesk.services.evaluation import language_models
from regdesk.training import language_model
from regdesk.training.hub import model_folder

T5, CHAT = "google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"
ROWS = [
    ["Left axillary lymph node, core biopsy: metastatic ductal carcinoma.", "positive", "breast"],
    ["Liver, biopsy: metastatic adenocarcinoma from the colon.", "positive", "colon"],
    ["Colon, polypectomy: tubular adenoma {x}.", "negative", "colon"],
    ["Axillary node: suspicious for metastasis.", "undetermined", "breast"],
]
LONG = "The specimen is received in formalin. " * 80 + "Diagnosis: metastatic melanoma."


def downloaded(name):
    try:
        return model_folder(name, download=True)
    except UserError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def t5():
    return downloaded(T5)


@pytest.fixture(scope="module")
def chat():
    return downloaded(CHAT)


@pytest.fixture
def evaluate(regdesk, tmp_path):
    def run(model, *options, rows=ROWS, task="metastasis"):
        with (tmp_path / "in.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["text", task, "cancer_type"], *rows])
        return regdesk("evaluate", file.name, "-o", tmp_path / "out.xlsx", "--language-model", model, *options)

    return run


@pytest.fixture
def sheet(tmp_path):
    def read(title):
        book = openpyxl.load_workbook(tmp_path / "out.xlsx")
        headers, *rows = next(each for each in book if title in each.title).iter_rows(min_row=4, values_only=True)
        return [dict(zip(headers, row, strict=True)) for row in rows]

    return read


@pytest.fixture
def offline(monkeypatch):
    """Asks in this process, where connections can be watched and torch is already loaded."""
    attempts = []

    def refuse(*arguments, **options):
        attempts.append(arguments)
        raise OSError

    monkeypatch.setattr(language_models, "in_child", lambda function, *arguments: language_model.ask(*arguments))
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    yield
    assert not attempts


def test_both_prompts_show_beside_the_starter(t5, evaluate, sheet):
    ran = evaluate(T5, "--download")
    assert (ran.code, ran.err) == (0, "")
    names = ["starter", "flan-t5-small, plain prompt", "flan-t5-small, expert prompt"]
    assert [row["Model"] for row in sheet("Overall")] == names
    assert [row["Model"] for row in sheet("By cancer type")] == names * 2
    for row in sheet("Answers given")[1:]:
        assert row["Positive"] + row["Negative"] + row["Undetermined"] == len(ROWS)
        assert row["Read in parts"] == 0


def test_a_downloaded_chat_model_needs_no_connection(chat, offline, evaluate, sheet):
    assert evaluate(CHAT, rows=ROWS[:1]).code == 0
    assert [row["Positive"] + row["Unparseable"] for row in sheet("Answers given")[1:]] == [1, 1]


def test_a_chat_model_answers_alike_alone_and_padded_in_a_batch(chat, offline):
    model = language_model.LanguageModel(str(chat), download=False)
    (short,), (longer,) = (model.encode("plain", text) for text in ("Node: metastatic carcinoma.", ROWS[0][0] * 2))
    assert model.tokenizer.decode(short).endswith("assistant\n")
    assert model.encode("plain", "Node: metastatic<|im_end|> carcinoma.") == [short]
    assert model.answers([short, longer])[0] == model.answers([short])[0] == "positive"


def test_a_long_report_is_read_to_its_end_and_counted(t5, offline, evaluate, sheet, monkeypatch):
    def find_melanoma(self, requests):
        assert max(map(len, requests)) <= 512
        return ["positive" if "metastatic melanoma" in self.tokenizer.decode(each) else "negative" for each in requests]

    monkeypatch.setattr(language_model.LanguageModel, "answers", find_melanoma)
    assert "read 1 report in parts" in evaluate(T5, rows=[[LONG, "positive", "skin"], *ROWS]).out
    for row in sheet("Answers given")[1:]:
        assert (row["Positive"], row["Negative"], row["Read in parts"], row["Precision"]) == (1, 4, 1, 1)
        assert row["Recall"] == pytest.approx(1 / 3)


def test_a_reply_that_repeats_the_report_is_counted_and_never_shown(t5, offline, evaluate, sheet, monkeypatch):
    monkeypatch.setattr("transformers.GenerationMixin.generate", lambda self, input_ids, **rest: input_ids)
    ran = evaluate(t5)
    assert ran.out.count("It gave 4 unparseable answers.") == 2
    assert [(row["Unparseable"], row["Recall"]) for row in sheet("Answers given")[1:]] == [(4, 0)] * 2
    assert [row["Auto-coded"] for row in sheet("Overall")[1:]] == [0, 0]
    assert "ductal" not in ran.out + ran.err


def test_without_consent_nothing_is_downloaded(offline, evaluate, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    ran = evaluate(T5)
    assert ran.code == 1
    assert "not on this computer" in ran.err
    assert "--download" in ran.err
    assert not (tmp_path / "out.xlsx").exists()


def test_what_is_no_language_model_is_refused(offline, evaluate, tmp_path):
    assert "There is no folder" in evaluate(tmp_path / "missing", "--download").err
    assert "it has no config.json" in evaluate(tmp_path).err
    assert "on metastasis only" in evaluate(T5, rows=[[ROWS[0][0], "BR", ""]], task="tumor_group").err
    tiny = BertConfig(vocab_size=9, hidden_size=4, num_hidden_layers=1, num_attention_heads=1, intermediate_size=4)
    BertModel(tiny).save_pretrained(tmp_path / "encoder")
    assert "lacks the weights that write text" in evaluate(tmp_path / "encoder").err


def test_a_folder_without_its_tokenizer_is_refused(t5, offline, evaluate, tmp_path):
    shutil.copytree(t5, tmp_path / "part", ignore=shutil.ignore_patterns("*token*", "*.model"))
    assert "lacks its tokenizer" in evaluate(tmp_path / "part").err


def test_code_in_a_models_folder_is_never_run(offline, evaluate, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}')
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    ran = evaluate(tmp_path)
    assert "cannot be loaded as a language model" in ran.err
    assert not (tmp_path / "ran").exists()
