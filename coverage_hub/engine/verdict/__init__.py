"""The verdict: one pure function, `decide`, from immutable `Inputs` to a `Result`.

It reads no database and no clock, and changes no argument. docs/verdicts.md states the rules.
"""

from coverage_hub.engine.verdict.decision import decide
from coverage_hub.engine.verdict.findings import Finding
from coverage_hub.engine.verdict.inputs import Inputs
from coverage_hub.engine.verdict.result import Result

__all__ = ["Finding", "Inputs", "Result", "decide"]
