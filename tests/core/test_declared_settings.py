import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depot_core.errors import SettingsError
from depot_core.parameter_file import apply_parameter_file
from depot_core.settings import DepthSettings
from depth_samples import seeded

DEFAULTS = DepthSettings()


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("min_score", 1.5, "'min_score' must be 0 to 1, not 1.5"),
        ("min_score", -0.1, "0 to 1"),
        ("min_score", math.nan, "finite"),
        ("min_score", "high", "a number"),
        ("threads", 1.5, "whole number"),
        ("threads", True, "whole number"),
        ("depth_is_range", 1, "true or false"),
        ("provider", "gpu", "one of auto, tensorrt, cuda, cpu"),
        ("min_scor", 0.5, "did you mean 'min_score'"),
    ],
)
def test_a_bad_change_is_refused_by_name(name, value, cause):
    with pytest.raises(SettingsError, match=cause):
        DEFAULTS.updated({name: value})


def test_a_whole_number_will_do_for_a_float():
    assert repr(DEFAULTS.updated({"min_score": 1}).min_score) == "1.0"


def test_assignments_are_read_by_the_declared_type():
    changed = DEFAULTS.assigned(["threads=2", "depth_is_range:=True", "model=a=1.onnx"])
    assert changed == DepthSettings(threads=2, depth_is_range=True, model="a=1.onnx")


@seeded
@given(st.floats(0, 1))
def test_a_printed_number_reads_back(score):
    assert DEFAULTS.assigned([f"min_score={score}"]).min_score == score


@pytest.mark.parametrize("text", ["threads", "threads=two", "min_score=0,5", "depth_is_range=2"])
def test_a_bad_assignment_is_refused_by_name(text):
    with pytest.raises(SettingsError, match=text.split("=")[0]):
        DEFAULTS.assigned([text])


def from_file(tmp_path, text):
    path = tmp_path / "params.yaml"
    path.write_text(text)
    return apply_parameter_file(DEFAULTS, path, "finder", node_only=["autostart"])


@pytest.mark.parametrize(
    "layout",
    [
        "finder: %s",
        "/**: %s",
        "/**/finder: %s",
        "/robot1/finder: %s",
        "robot1: {front: {finder: %s}}",
        "/**: {ros__parameters: {min_score: 0.9}}\nfinder: %s",
        "finder: %s\nplanner: {ros__parameters: {min_score: 0.9, speed: 1}}",
    ],
)
def test_a_parameter_file_in_any_layout(tmp_path, layout):
    section = "{ros__parameters: {min_score: 25e-2, autostart: true, use_sim_time: true}}"
    assert from_file(tmp_path, layout % section) == DepthSettings(min_score=0.25)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("finder: {ros__parameters: {autostrat: true}}", "did you mean 'autostart'"),
        ("finder: {ros__parameters: {min_score.x: 1}}", "unknown setting 'min_score.x'"),
        ("finder: {ros__parameters: {threads: 0}}", "'threads' must be"),
        ("finder: {ros_parameters: {threads: 2}}", "ros__parameters"),
        ("other: {ros__parameters: {threads: 2}}", "found no 'ros__parameters' under 'finder'"),
        ("/a/finder: {ros__parameters: {}}\n/b/finder: {ros__parameters: {}}", "/a, /b"),
        ("", "expected the file"),
    ],
)
def test_a_bad_parameter_file_is_named_with_its_cause(tmp_path, text, cause):
    with pytest.raises(SettingsError, match=f"params.yaml: .*{cause}"):
        from_file(tmp_path, text)
