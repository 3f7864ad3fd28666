import re
from pathlib import Path


def test_the_examples_of_the_manual_run(script):
    """Those fenced as `py` need a download or a cluster."""
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8")
    printed = script("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)))
    assert "Iara Monteiro VICTIM" in printed and "case-7" in printed
