from benchmarks.two_robots import names_used, places_heard, two_trucks


def test_two_robots_share_no_topic_service_or_frame(shot):
    with two_trucks(shot) as trucks:
        assert places_heard(trucks) == [{0}, {1}]
        first, second = map(names_used, trucks)
        assert first & second == {
            "/rosout",
            "/parameter_events",
        }  # ROS's own, for the whole domain.
        own = ("tf", "tf_static", "bond", "diagnostics", "pallet_perception/select_target")
        assert {f"{trucks[0].session.namespace}/{name}" for name in own} <= first
