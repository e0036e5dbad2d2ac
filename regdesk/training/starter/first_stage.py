"""The two networks that read every report, which learn side by side from the same batches."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.training.data.batches import Batch, to_device
from regdesk.training.networks.classifier import TextClassifier
from regdesk.training.networks.convolutional import PHRASE_TOKENS, FindingDetector
from regdesk.training.networks.encoders import MASKED_SCORE
from regdesk.training.networks.optimization import autocast

_DETECTED = (TUMOR_GROUP, METASTASIS)  # In the order of the detector's channels.


class FirstStage(nn.Module):
    """The compact classifier and the finding detector. They share no weights."""

    def __init__(self, classifier: TextClassifier, detector: FindingDetector) -> None:
        super().__init__()
        self.classifier, self.detector = classifier, detector

    def loss(self, batch: Batch) -> Tensor:
        """Both networks' losses, summed over the batch."""
        return self.classifier.loss(batch) + self._detector_loss(batch)

    def _detector_loss(self, batch: Batch) -> Tensor:
        """A report with a finding must score high on one of its marked words. Any other must score low everywhere."""
        device = self.detector.score.weight.device
        with autocast(device.type):
            logits = self.detector.phrase_logits(to_device(batch.ids, device))
        targets = [to_device(batch.targets[task.name], device) for task in _DETECTED]
        is_labeled = torch.stack([each.any(1) for each in targets], 1)
        is_nothing = torch.stack(
            [
                each[:, list(task.classes).index(task.nothing_found or "")]
                for task, each in zip(_DETECTED, targets, strict=True)
            ],
            1,
        )
        marked = batch.evidence(device)[:, : len(_DETECTED)].unflatten(2, (-1, PHRASE_TOKENS)).any(3)
        anywhere = is_nothing | ~marked.any(2)
        highest = logits.masked_fill(~(marked | anywhere.unsqueeze(2)), MASKED_SCORE).amax(2).clamp(min=-30)
        losses = functional.binary_cross_entropy_with_logits(highest, (~is_nothing).float(), reduction="none")
        return (losses * is_labeled).sum()
