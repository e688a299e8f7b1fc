from app.operations import actions, plans


def in_bulk(service, matching, verb):
    with service.db.read() as tx:
        planned = plans.plan(tx, verb, matching)
    action = actions.Action(verb, "test", service.settings, "a test")
    return actions.apply(service.db, matching, action, planned.shown)
