"""How the replay of one bag went."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from depot_cli.replay.baseline import Verdict


@dataclass
class Ending:
    """Filled in as the replay goes."""

    path: Path
    seconds: float = 0.0
    """That the replay took."""
    errors: list[str] = field(default_factory=list)
    """Why it is not what was asked for."""
    warnings: list[str] = field(default_factory=list)
    """Faults of the recording that it got past."""
    verdict: Verdict | None = None

    @property
    def differs(self) -> bool:
        return self.verdict is not None and not self.verdict.passed
