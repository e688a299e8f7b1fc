from unittest.mock import patch

from app.db import DatabaseUnavailable
from app.trigger.apply_rules import ApplyRules
from tests.support.events import closed


def test_sending_begins_at_once_after_the_database_was_away_during_the_start(world):
    with patch.object(ApplyRules, "run", side_effect=DatabaseUnavailable("too many connections")) as step:
        world.start(org=False)
    assert step.called
    world.push(closed(1))
    world.let_pass(seconds=3, step=1)
    assert world.count("delivered") == 1
