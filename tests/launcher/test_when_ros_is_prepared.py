import pytest
import typer

from bootstrap.main import SWITCHES, needs_ros
from depot_cli.main import app


@pytest.mark.parametrize(
    ("line", "is_live"),
    [
        ("doctor", True),
        ("doctor --namespace truck --json --seconds=3", True),
        ("doctor --json run.mcap", False),
        ("doctor --seconds=3 run.mcap", False),
        ("doctor --help", False),
        ("calibrate", False),
        ("calibrate pallet --on chassis --heel-x -0.3 --forks-behind --output a.yaml", True),
        ("calibrate pallet --replace frames --output a.yaml", False),
    ],
)
def test_only_a_live_system_needs_ros(line, is_live):
    command, *rest = line.split()
    assert needs_ros(command, rest) == is_live


def test_the_launcher_knows_every_option_that_takes_no_value():
    commands = typer.main.get_command(app).commands
    live = [commands["doctor"], *commands["calibrate"].commands.values()]
    options = [option for command in live for option in command.params]
    assert {one.opts[0] for one in options if getattr(one, "is_flag", False)} == SWITCHES - {"--"}
