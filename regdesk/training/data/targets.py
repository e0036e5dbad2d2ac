"""Labels as tensors."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from regdesk.domain.task import Task


def target_mask(task: Task, allowed_classes: Sequence[Sequence[str]]) -> Tensor:
    """Turns each report's allowed classes into a Boolean tensor of shape (reports, classes).

    A row has one True for a label, several for a partial label, and none for an unlabelled report. Codes that are not
    classes of `task` are ignored.
    """
    columns = {code: column for column, code in enumerate(task.classes)}
    mask = np.zeros((len(allowed_classes), len(columns)), bool)
    cells = [
        row * len(columns) + columns[code]
        for row, codes in enumerate(allowed_classes)
        for code in codes
        if code in columns
    ]
    mask.flat[cells] = True
    return torch.from_numpy(mask)
