"""Times an epoch beside the transformers Trainer: python -m tests.benchmarks.fine_tuning REPORTS.csv ENCODER LAYERS N

The file needs text and tumor_group columns; its first N labelled reports are used. ENCODER is a folder, or a name that
has been downloaded. Both sides train the same top LAYERS on each report's first 512 tokens, 32 reports to an update,
in bfloat16, with no dropout, on a CUDA device if there is one. Ours is charged for tokenizing and for checkpoints.
"""

import csv
import random
import sys
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import transformers

from regdesk.domain.progress import Monitor
from regdesk.domain.task import TUMOR_GROUP
from regdesk.services.training.config import FineTuningConfig, Precision, TrainingConfig
from regdesk.training.data.example import Example
from regdesk.training.finetune.transformer.classifier import TokenizedExample, load_transformer_classifier
from regdesk.training.finetune.transformer.distributed import distributed_context
from regdesk.training.finetune.transformer.loop import TrainingLoop
from regdesk.training.finetune.transformer.plan import draw_plan
from regdesk.training.finetune.transformer.trainer import transformer_schedule
from regdesk.training.hub import LOCAL_ONLY, model_folder


def now():
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


def time_regdesk(rows, config, scratch):
    """Each epoch's seconds, of which the first include the frozen layers, and the names of the weights that learn."""
    classifier = load_transformer_classifier(config, TUMOR_GROUP, distributed_context().device)
    examples = [Example.from_text(row["text"], {TUMOR_GROUP.name: row["tumor_group"]}) for row in rows]
    first_two = [TokenizedExample(each, classifier.truncated_tokens(each.words)) for each in examples[:2]]
    classifier.accumulate_gradients(first_two, 1.0)  # Loads kernels, for both sides.
    ends = [now()]

    def measured(series, epoch, value):
        if epoch % 1 == 0:
            ends.append(now())

    plan = draw_plan(
        classifier, lambda: examples, transformer_schedule(config.tuning).hyperparameters, random.Random(0)
    )
    TrainingLoop(classifier, plan, scratch / "ours.checkpoint").run(Monitor(measured=measured))
    learning = {name for name, weight in classifier.backbone.model.named_parameters() if weight.requires_grad}
    return [end - start for start, end in pairwise(ends)], learning


def time_transformers_trainer(rows, config, learning, scratch):
    """The seconds of one epoch, in which only the weights named in `learning` train."""
    folder, codes = model_folder(config.encoder, download=False), list(TUMOR_GROUP.classes)
    model_config = transformers.AutoConfig.from_pretrained(folder, num_labels=len(codes), **LOCAL_ONLY)
    model_config.update({name: 0.0 for name in model_config.to_dict() if "dropout" in name})
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        folder, config=model_config, dtype=torch.float32, **LOCAL_ONLY
    )
    for name, weight in model.base_model.named_parameters():
        weight.requires_grad = name in learning
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **LOCAL_ONLY)
    data = [
        {**tokenizer(row["text"], truncation=True, max_length=512), "label": codes.index(row["tumor_group"])}
        for row in rows
    ]
    arguments = transformers.TrainingArguments(
        scratch,
        per_device_train_batch_size=config.tuning.reports_per_update,
        num_train_epochs=1,
        bf16=True,
        use_cpu=not torch.cuda.is_available(),
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    trainer = transformers.Trainer(model, arguments, train_dataset=data, processing_class=tokenizer)
    began = now()
    trainer.train()
    return now() - began


def main(reports, encoder, layers, count):
    csv.field_size_limit(2**31 - 1)
    with Path(reports).open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["tumor_group"]][: int(count)]
    config = TrainingConfig(
        encoder=encoder, tuning=FineTuningConfig(int(layers), first_512=True, precision=Precision.BFLOAT16)
    )
    with TemporaryDirectory(dir=".") as scratch:
        epochs, learning = time_regdesk(rows, config, Path(scratch))
        theirs = time_transformers_trainer(rows, config, learning, scratch)
    print(torch.cuda.get_device_name() if torch.cuda.is_available() else f"CPU, {torch.get_num_threads()} threads")
    times = {"Trainer": theirs, "regdesk, first epoch": epochs[0], "regdesk, last epoch": epochs[-1]}
    for name, seconds in (times | {f"regdesk, mean of {len(epochs)}": sum(epochs) / len(epochs)}).items():
        print(f"{name}: {seconds:.1f} s, {len(rows) / seconds:.1f} reports a second, {theirs / seconds:.2f} times")


if __name__ == "__main__":
    main(*sys.argv[1:])
