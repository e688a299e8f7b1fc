from app.operations import actions, plans


def in_bulk(db, matching, verb, settings=None):
    with db.read() as tx:
        planned = plans.plan(tx, verb, matching)
    return actions.apply(db, matching, actions.Action(verb, "test", settings), planned.shown)
