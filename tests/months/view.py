"""What the operator API shows at one moment."""

from collections import defaultdict

UNFINISHED = ("pending", "retrying", "failed", "held")


class View:
    def __init__(self, story, only_unfinished=False):
        """With `only_unfinished`, a finished callout looks absent. That saves listing thousands."""
        world = story.world
        self.stats = world.api("stats")
        self.problems = {problem["name"]: problem["summary"] for problem in self.stats["problems"]}
        if only_unfinished:
            states = [state for state in UNFINISHED if self.stats["callouts"][state]]
            listed = [callout for state in states for callout in _every_callout(world, state=state)]
        else:
            listed = list(_every_callout(world))
        self._callouts = defaultdict(list)
        for callout in listed:
            self._callouts[story.of_callout(callout)].append(callout)
        held = [callout for callout in listed if callout["state"] == "held"]
        self.too_many = [story.of_callout(each) for each in held if "CASERELAY_HOLD_ABOVE" in each["reason"]]
        for closure in self.too_many:
            closure.seen_held.append(world.now)
        due = [(story.of_callout(each), each["attempt_count"]) for each in listed if _is_due(each)]
        story.due_since = {each: story.due_since.get(each, world.now) for each in due}
        story.printed += [str(self.stats), str(listed)]

    def callouts(self, closure):
        return self._callouts.get(closure, [])

    def state(self, closure):
        states = [callout["state"] for callout in self.callouts(closure)]
        return min(states, key=lambda state: state == "cancelled", default=None)

    def is_behind(self, stage):
        return any(
            (problem["name"], problem["stage"]) == ("falling_behind", stage)
            for problem in self.stats["problems"]
        )


def _every_callout(world, **query):
    while True:
        page = world.api("callouts", limit=500, **query)
        yield from page["items"]
        if not page["next_cursor"]:
            return
        query["cursor"] = page["next_cursor"]


def _is_due(callout):
    return callout["state"] in ("pending", "retrying") and not (
        callout["sending"] or callout["next_attempt_at"]
    )
