"""Train a small network on the points, with the rate and the width of one row of the table."""

import json
import math
import os
import random
import time
from pathlib import Path

rate, width = float(os.environ["rate"]), int(os.environ["width"])
points = json.loads(Path("points.json").read_text())
random.seed(0)
units = [[random.gauss(0, 1) for _ in range(4)] for _ in range(width)]  # Two weights in, a bias, and one out.


def predict(x: float, y: float) -> tuple[float, list[float]]:
    hidden = [math.tanh(a * x + b * y + bias) for a, b, bias, _out in units]
    return (1 + math.tanh(sum(value * unit[3] for value, unit in zip(hidden, units)))) / 2, hidden


for epoch in range(1, 31):
    loss = 0.0
    for x, y, label in points[:160]:
        guess, hidden = predict(x, y)
        loss -= math.log(max(guess if label else 1 - guess, 1e-9)) / 160
        for unit, value in zip(units, hidden):
            inner = unit[3] * (1 - value**2)
            for at, slope in enumerate((inner * x, inner * y, inner, value)):
                unit[at] -= rate * (guess - label) * slope
    print(f"epoch={epoch} loss={loss:.4f}")
    time.sleep(0.1)  # So that there is something to watch.

accuracy = sum(round(predict(x, y)[0]) == label for x, y, label in points[160:]) / 80
Path(f"results.{os.environ['PORTAL_TASK_INDEX']}.json").write_text(json.dumps({"accuracy": accuracy}))
