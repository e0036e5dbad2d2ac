"""Trains models. This is the only package that imports torch.

Start at `runner.run_training`, which takes a registry's reports and codes to a model folder in four steps:

1. `weak_supervision.context` splits the patients, embeds every report, and finds the reports that explain each code.
2. `weak_supervision.methods` turns patients' codes into report labels, and fine-tunes an encoder on them.
3. `packaging` writes the result as ONNX, beside the current model's other tasks.
4. `validation` runs that model on held-out patients, sets its thresholds, and writes the evaluation report.

These build on `finetune` (trainers), `networks` (torch modules), `augmentation` and `data`, in that order from the top.
`starter` builds the bundled model.

Terms used throughout:

- A *code* is the registry's answer for a patient, and a *label* is the answer for one report.
- *Local* reports are the registry's own. *Written* reports are the model-written ones in resources/written.
- A *report index* is a position in `Cohort.reports`, and a *patient* is a list of report indices.
- The *starter* is the bundled model.
- An encoder's *focus* is its attention over tokens, from which evidence is shown.
"""
