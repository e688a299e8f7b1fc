"""`caserelay restore` says when its protection does not apply."""

from tests.support.relay import environment


def test_restore_says_what_to_do_without_receipts(sim, caserelay, tmp_path):
    values = environment(sim, f"sqlite:///{tmp_path / 'restored.db'}", True)
    caserelay(values, "migrate")
    assert "cancel the callouts that the API already has" in caserelay(values, "restore").out
