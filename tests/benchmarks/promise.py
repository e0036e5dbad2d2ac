"""How often the guaranteed threshold keeps its promise, and how long it takes: python -m tests.benchmarks.promise"""

import time

import numpy as np

from tests.evaluation.test_thresholds import CURVES, simulate

for shape, curve in CURVES.items():
    for labels in (150, 500, 1500):
        accuracies = simulate(curve, labels, 2000)
        kept, given = 1 - np.mean(accuracies < 0.97), np.mean(~np.isnan(accuracies))
        print(f"{shape}, {labels} labels: kept in {kept:.2%}, a threshold given in {given:.1%}")
started = time.process_time()
simulate(CURVES["crossing it steeply"], 100_000, 1)
print(f"100,000 labels: {time.process_time() - started:.2f} s")
