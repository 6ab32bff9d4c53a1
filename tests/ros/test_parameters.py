from dataclasses import asdict
from pathlib import Path

import pytest
import yaml
from rcl_interfaces.srv import DescribeParameters, GetParameters

from depot_core.node_settings import NodeSettings
from depot_core.settings import markdown_table
from pallet_perception.settings import PalletSettings

CHECKOUT = Path(__file__).parents[2]


def test_every_setting_is_a_described_parameter(rig):
    declarations = [*NodeSettings.declarations(), *PalletSettings.declarations()]
    request = DescribeParameters.Request(names=[declared.name for declared in declarations])
    rig.start()
    answer = rig.session.call(DescribeParameters, "pallet_perception/describe_parameters", request)
    assert [found.description for found in answer.descriptors] == [
        declared.meaning for declared in declarations
    ]


def test_a_change_applies_to_the_next_frame(active):
    active.assert_finds_both(active.ask())
    assert active.node.set_parameters({"tf_prefix": "rear_"}).successful
    assert active.ask().pallets[0].tf_frame == "rear_pallet_0"
    # A millimetre read as ten makes pallets ten times too large.
    assert active.node.set_parameters({"depth_unit": 0.01}).successful
    assert not active.ask().pallets


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"min_score": 1.5}, "min_score"),
        ({"threads": "two"}, "threads"),
        ({"camera_timeout": float("nan")}, "camera_timeout"),
        ({"model": "/no/such.onnx"}, "/no/such.onnx"),
    ],
)
def test_one_bad_value_refuses_the_whole_change(active, bad, cause):
    result = active.node.set_parameters({"tf_prefix": "rear_", "depth_unit": 0.01, **bad})
    assert not result.successful
    assert cause in result.reason
    answer = active.ask()
    active.assert_finds_both(answer)
    assert answer.pallets[0].tf_frame == "pallet_0"
    request = GetParameters.Request(names=["tf_prefix"])
    stored = active.session.call(GetParameters, "pallet_perception/get_parameters", request)
    assert stored.values[0].string_value == ""


def test_a_misspelt_parameter_is_named(rig):
    rig.start(min_scroe=0.9).node.state()
    assert "Unknown parameter 'min_scroe'; did you mean 'min_score'?" in rig.process.output()


def test_the_shipped_file_holds_defaults():
    content = yaml.safe_load((CHECKOUT / "config" / "pallet.yaml").read_text())
    values = content["/**/pallet_perception"]["ros__parameters"]
    assert values.items() <= {**asdict(NodeSettings()), **asdict(PalletSettings())}.items()


def test_the_docs_list_the_node_settings_as_declared():
    table = markdown_table(NodeSettings.declarations())
    assert table in (CHECKOUT / "docs" / "node.md").read_text()
