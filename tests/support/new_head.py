"""The starter with another tumor group head on its own encoder, as `train --method abmil-ws` makes."""

import shutil
from dataclasses import replace

import numpy as np
import onnx
from onnx import numpy_helper

from regdesk.inference.manifest import Manifest, TaskSpec
from regdesk.paths import STARTER_MODEL


def write_new_head(folder, noise=0.1):
    """Each weight moves by about `noise` of the weights' spread."""
    starter = Manifest.load(shutil.copytree(STARTER_MODEL, folder))
    group, metastasis = starter.tasks
    head, rng = onnx.load(folder / group.cascade.first.file), np.random.default_rng(0)
    for tensor in head.graph.initializer:
        if (weights := numpy_helper.to_array(tensor)).ndim == 2:
            moved = weights + rng.normal(0, noise * weights.std(), weights.shape)
            tensor.CopyFrom(numpy_helper.from_array(np.float32(moved), tensor.name))
    onnx.save(head, folder / "new.onnx")
    new = replace(group, cascade=replace(group.cascade, first=replace(group.cascade.first, file="new.onnx")))
    with_frozen_head = replace(metastasis, frozen_heads=[TaskSpec(group.task, group.cascade)])
    replace(starter, name="head", tasks=[new, with_frozen_head]).save(folder)
    return folder
