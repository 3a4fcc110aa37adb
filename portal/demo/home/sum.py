from pathlib import Path

numbers = [int(word) for word in Path("input").read_text().split()]
print(sum(numbers))
