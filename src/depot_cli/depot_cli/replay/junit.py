"""Bags' endings as JUnit XML, which CI servers show as tests."""

from __future__ import annotations

import re
import xml.etree.ElementTree as ET
from typing import Sequence

from depot_cli.replay.ending import Ending

_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def junit_xml(kind: str, endings: Sequence[Ending]) -> bytes:
    """A test for each bag: an error if it could not be replayed, a failure if it differs."""
    totals = {
        "tests": str(len(endings)),
        "errors": str(sum(bool(ending.errors) for ending in endings)),
        "failures": str(sum(ending.differs and not ending.errors for ending in endings)),
        "time": f"{sum(ending.seconds for ending in endings):.3f}",
    }
    root = ET.Element("testsuites", totals)
    suite = ET.SubElement(root, "testsuite", totals, name=f"depot replay {kind}")
    for ending in endings:
        case = ET.SubElement(suite, "testcase", classname=f"depot.replay.{kind}")
        case.attrib.update(name=str(ending.path), time=f"{ending.seconds:.3f}")
        if ending.errors:
            ET.SubElement(case, "error", message=ending.errors[0]).text = "\n".join(ending.errors)
        elif ending.verdict is not None and ending.differs:
            failure = ET.SubElement(case, "failure", message=ending.verdict.summary)
            failure.text = "\n".join(ending.verdict.differences)
        if ending.warnings:
            ET.SubElement(case, "system-err").text = "\n".join(ending.warnings)
    text = _NOT_IN_XML.sub("\ufffd", ET.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()
