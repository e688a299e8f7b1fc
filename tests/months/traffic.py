"""Steady traffic: Cases are closed at the stated load throughout one of the API's bad days."""

from bisect import bisect_right
from itertools import cycle

# Seconds between outbound messages. Salesforce also puts several Cases in one, up to 100.
BETWEEN_MESSAGES, MOST_IN_A_MESSAGE = 5, 100


class Traffic:
    def __init__(self, world, day, seed):
        """The day begins now."""
        self.day, self._world = day, world
        world.begin_day(day)
        # Otherwise a queued reply would leave at the very instant at which its client times out.
        world.workforce.latency += 0.01
        self.began = world.clocks.monotonic()
        self._arrivals, self._closed = day.arrivals(seed), 0
        self._agents = cycle(world.org.agents)

    @property
    def seconds(self):
        """How far the day has come."""
        return self._world.clocks.monotonic() - self.began

    def flow(self, story, seconds):
        end = self.seconds + seconds
        while (left := end - self.seconds) > 0:
            arrived = bisect_right(self._arrivals, self.seconds)
            while count := min(arrived - self._closed, MOST_IN_A_MESSAGE):
                cases = story.new_cases(count)
                story.close(cases, next(self._agents))
                self._world.send_message(cases).raise_for_status()
                self._closed += count
            self._world.let_pass(story.step, seconds=min(left, BETWEEN_MESSAGES))

    def was_down(self, within):
        """Whether the API has lately refused connections. It has no record of those requests."""
        fault = self.day.fault
        return bool(fault and fault.kind == "down" and fault.start <= self.seconds < fault.end + within)
