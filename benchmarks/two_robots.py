"""What two trucks in two namespaces of one ROS domain have in common.

./depot exec python -m benchmarks.two_robots
"""

from __future__ import annotations

from contextlib import ExitStack, contextmanager
from typing import Iterator

from geometry_msgs.msg import PoseStamped
from tf2_msgs.msg import TFMessage

from benchmarks.standing_truck import NODE, StandingTruck
from depot_ros.live.domain import private_domain
from depot_ros.live.session import Session
from depot_sim.shot import Shot
from depot_sim.showcase import approach
from depot_sim.world import pose

APART = 100.0


@contextmanager
def two_trucks(shot: Shot) -> Iterator[tuple[StandingTruck, StandingTruck]]:
    """They have the same view, far apart in odometry."""
    with private_domain(), ExitStack() as cleanup:
        near, far = (StandingTruck(Session(cleanup), shot).start() for _ in range(2))
        far.base = pose(APART) @ far.base
        yield near, far


def names_used(truck: StandingTruck) -> set[str]:
    """Every topic and service of its node."""
    graph = truck.session.node
    questions = (
        graph.get_publisher_names_and_types_by_node,
        graph.get_subscriber_names_and_types_by_node,
        graph.get_service_names_and_types_by_node,
    )
    return {name for ask in questions for name, _ in ask(NODE, truck.session.namespace)}


def places_heard(trucks: tuple[StandingTruck, ...]) -> list[set[int]]:
    """For each truck, whose frames and dock poses it hears while all of them dock."""
    inboxes = [
        (
            each.session.listen(TFMessage, "tf"),
            each.session.listen(PoseStamped, "detected_dock_pose"),
        )
        for each in trucks
    ]
    for truck in trucks:
        truck.select_nearest()
    for _ in range(10):
        for truck, (_, docks) in zip(trucks, inboxes):
            truck.camera.exchange(truck.send_view, docks)
    heard = []
    for frames, docks in inboxes:
        transforms = [each for message in frames for each in message.transforms]
        places = [t.transform.translation.x for t in transforms if t.header.frame_id == "odom"]
        heard.append({round(x / APART) for x in places + [dock.pose.position.x for dock in docks]})
    return heard


def main() -> None:
    *_, shot = approach(2)
    with two_trucks(shot) as trucks:
        for number, heard in enumerate(places_heard(trucks)):
            print(f"truck {number} hears the frames and dock poses of truck {sorted(heard)}")
        first, second = map(names_used, trucks)
        print(f"of {len(first)} topics and services, they share {sorted(first & second)}")


if __name__ == "__main__":
    main()
