"""The routing table that is in force, and the chute that it gives a reading."""

from __future__ import annotations

import math
import threading
from pathlib import Path

from waybill_sorter.carrier import load_carriers
from waybill_sorter.grammar import Grammar, SortCode
from waybill_sorter.result import Label
from waybill_sorter.sorting.decision import Reading, Reason, Route
from waybill_sorter.sorting.evidence import Evidence
from waybill_sorter.sorting.settings import WaybillSettings
from waybill_sorter.sorting.sheets import MOST_BYTES, TableError, is_workbook
from waybill_sorter.sorting.table import RoutingTable, Rule
from waybill_sorter.sorting.table_file import first_of, parse_table

LOOK_SECONDS = 1.0
"""Between looks at the file. A change counts when two looks in a row find the same bytes."""


class Router:
    """Construction raises DepotError if the table cannot be used."""

    def __init__(self, settings: WaybillSettings) -> None:
        self._path, self._reject_chute = settings.routes, settings.reject_chute
        self.table = RoutingTable()
        self.reloads = 0
        """How many times a changed table has come into force."""
        self._refusal = ""
        self._in_force = self._judged = self._last_seen = b""
        self._looked_at = -math.inf
        self._looking = threading.Lock()
        if self._path:
            self._carriers = load_carriers(settings.carriers)
            self._grammar = Grammar({own.name: own.patterns for own in self._carriers})
            try:
                self._take(self._read())
            except TableError as error:
                raise TableError(f"{self._path}: {error}") from None

    def route(self, reading: Reading) -> Route:
        """A code of no known carrier is routed only if all that it may be from agree."""
        if reading.code is None:
            return Route(self._reject_chute, reading.reason or Reason.UNREAD)
        table = self.table
        carriers = (reading.carrier,) if reading.carrier else reading.code.carriers or ("",)
        rules = [table.find(reading.code, carrier) for carrier in carriers]
        if rules[0] is None or any(rule is None or rule.chute != rules[0].chute for rule in rules):
            return Route(self._reject_chute, Reason.UNROUTED)
        if self._has_a_likelier_twin(reading.code, carriers[0], rules[0]):
            return Route(self._reject_chute, Reason.DOUBTFUL)
        is_sent_to_reject = rules[0].chute == self._reject_chute
        return Route(rules[0].chute, Reason.UNROUTED if is_sent_to_reject else None, rules[0].row)

    def _has_a_likelier_twin(self, code: SortCode, carrier: str, rule: Rule) -> bool:
        """In some fonts no reader can tell an O from a zero, but the table may expect the other."""
        others = (self.table.find(twin, carrier) for twin in self._grammar.look_alikes(code))
        return any(
            other and other.chute != rule.chute and other.fixed > rule.fixed for other in others
        )

    def route_label(self, label: Label) -> Route:
        """From one frame alone, as `depot detect` does."""
        evidence = Evidence()
        evidence.add(label, is_whole=True)
        return self.route(evidence.reading())

    @property
    def warnings(self) -> tuple[str, ...]:
        if not self._path:
            return ("no routing table is set, so every parcel is rejected; set 'routes'",)
        found = (self._refusal, first_of(self.table.remarks))
        return tuple(f"{self._path}: {warning}" for warning in found if warning)

    def refresh(self, now: float) -> None:
        """Take up a changed file. It never blocks; a live node calls it from a timer."""
        if self._path and abs(now - self._looked_at) >= LOOK_SECONDS and not self._looking.locked():
            self._looked_at = now
            # A large workbook takes seconds to read, and parcels do not wait.
            threading.Thread(target=self.look, name="routing table", daemon=True).start()

    def look(self) -> None:
        """Read the file, and put it in force if it has changed, is at rest and is sound."""
        with self._looking:
            try:
                data = self._read()
                is_at_rest, self._last_seen = data == self._last_seen, data
                if is_at_rest and data != self._judged:
                    self._reload(data)
            except TableError as error:
                self._refusal = f"the old table stays in force: {error}"

    def _read(self) -> bytes:
        try:
            with Path(self._path).open("rb") as stream:
                return stream.read(MOST_BYTES + 1)
        except OSError as error:
            self._judged = b""
            raise TableError(f"cannot read it: {error.strerror}") from None

    def _reload(self, data: bytes) -> None:
        self._judged = data
        if _ends_a_row(self._in_force) and not _ends_a_row(data):
            raise TableError("it ends within a row, as if half written; end it with a line break")
        if data != self._in_force:
            self._take(data)
            self.reloads += 1
        self._refusal = ""

    def _take(self, data: bytes) -> None:
        self.table = parse_table(data, self._carriers)
        self._in_force = self._judged = data


def _ends_a_row(data: bytes) -> bool:
    """Half a workbook does not open, but half a CSV row may: `902A,12` becomes `902A,1`."""
    return is_workbook(data) or data.rstrip(b"\0").endswith((b"\n", b"\r"))
