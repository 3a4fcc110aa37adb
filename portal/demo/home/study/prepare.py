"""Make two rings of points, which no straight line can tell apart."""

import json
import math
import random
from pathlib import Path

random.seed(0)
points = []
for number in range(240):
    angle, radius = random.uniform(0, 2 * math.pi), random.gauss(1 + number % 2, 0.3)
    points.append([radius * math.cos(angle), radius * math.sin(angle), number % 2])
Path("points.json").write_text(json.dumps(points))
print(f"points={len(points)}")
