"""Name the best row, and draw a bar for each."""

import json
from pathlib import Path

scores = {
    int(file.stem.split(".")[1]): json.loads(file.read_text())["accuracy"] for file in Path().glob("results.*.json")
}
best = max(scores, key=scores.__getitem__)
print(f"best_row={best} best_accuracy={scores[best]}")

colours = ("silver", "teal")
bars = "".join(
    f'<rect x="{10 * row}" y="{100 * (1 - score)}" width="8" height="{100 * score}" fill="{colours[row == best]}"/>'
    for row, score in scores.items()
)
width = 10 * max(scores) + 20
Path("accuracy.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} 100">{bars}</svg>')
