"""The whole service lives through months of faults and the API's bad days, in simulated time.

`make test` runs the chosen seeds, and `make soak` runs more. To see one seed again, with only the steps that
its failure needs:

    make soak ARGS="--first-seed 17 --seeds 1 --database sqlite --shrink"
"""

import time

import pytest

from tests.months import plans
from tests.months.chosen_seeds import CHOSEN, line_for
from tests.months.run import run, shrink


def pytest_generate_tests(metafunc):
    if "seed" not in metafunc.fixturenames:
        return
    first, count = map(metafunc.config.getoption, ("--first-seed", "--seeds"))
    metafunc.parametrize("seed", range(first, first + count) if count else CHOSEN)


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """The migrated database itself. Each run works on a copy and deletes it, so a soak fills no disk."""
    if request.param == "sqlite":
        return f"sqlite:///{request.getfixturevalue('migrated_sqlite')}"
    return request.getfixturevalue("postgres").url(request.getfixturevalue("migrated_postgresql"))


def test_every_guarantee_holds_for_months(database_url, seed, pytestconfig):
    plan, began = plans.plan(seed), time.process_time()
    story, has_failed = run(database_url, seed, plan)
    if has_failed:
        if pytestconfig.getoption("--shrink"):
            story = shrink(database_url, seed, plan, story)
        pytest.fail("\n".join([f"Seed {seed}", *story.lines]), pytrace=False)
    print(line_for(seed, story.covered, time.process_time() - began))
    lost = set(CHOSEN.get(seed, ())) - story.covered
    assert not lost, f"Seed {seed} no longer covers {sorted(lost)}. See tests/months/chosen_seeds.py."


def test_the_chosen_seeds_cover_every_kind_of_step():
    assert set().union(*CHOSEN.values()) == plans.KINDS
