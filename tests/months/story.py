"""What was done to the service in one run, and what the workforce API got from it."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

# Longer intervals than the defaults make an hour cheap, and a lower limit makes 25 Cases a crowd.
SETTINGS = {
    "lease_seconds": 60,
    "alert_after": 240,
    "writeback_interval": 120,
    "reconcile_interval": 900,
    "max_running_jobs": 10,
    "retention_days": 5,
    # The time tells apart an agent's closures of one Case.
    "workforce_fields": '{"id": "Id", "agentid": "Agent.Id", "at": "ClosedAt"}',
}
# What these two are while they are set. They are low, so that a few steps reach both sides of them.
HOLD_ABOVE, REPEAT_WINDOW = 3, 100
# Seconds between poll cycles while nothing happens.
STEP = 30
# Seconds for which a dead worker counts as live, with its settings.
UNTIL_TAKEN_OVER = SETTINGS["lease_seconds"] + 2 * STEP


@dataclass(eq=False)
class Closure:
    case_id: str
    agent_id: str
    at: datetime
    name: str
    by_customer: bool
    priority: str
    requests: list = field(default_factory=list)
    # What operators did to its callout: (when, "resend", "force", "cancel", "void" or "unvoid").
    actions: list = field(default_factory=list)
    # When a worker's settings last left it out.
    left_out_at: datetime | None = None
    # When its callout was seen held as `too_many`.
    seen_held: list = field(default_factory=list)
    # At the last restore, its Case had its receipt, or a later one that the database did not know.
    had_receipt: bool = False

    def __str__(self):
        return self.name

    @property
    def successes(self):
        return [request for request in self.requests if request.status == 200]

    def is_left_out_by(self, settings):
        return bool(
            self.agent_id in settings.ignored_agents
            or (settings.start_at and self.at < settings.start_at)
            or (settings.case_filter and self.priority != "High")
        )


def key_given(request):
    return request.secret_key if request.secret_key.encode() in request.reply else None


def may_be_counted(request):
    """The service cannot know that the API did not count it."""
    return request.status in (None, 200, 502, 504)


class Story:
    def __init__(self, world):
        self.world, self.began_at = world, world.now
        self.closures = {}  # By Case id, agent id and time.
        self.case_names, self.deleted = {}, set()
        self.late_messages = []  # (when it was queued, Case ids)
        self.pauses = []  # (when, whether sending is paused)
        self.backfills = []  # (when, the start of its span)
        self.backup = None  # (when, the copy, the workers' settings)
        self._dead = []  # (a worker's settings, the monotonic time of its death)
        # The spans of time that restores have taken from the database.
        self.forgotten = []
        # The faults that last now, and the monotonic time at which each fault last ended.
        self.faults, self.ended = set(), {}
        # The names of the settings that a step has set.
        self.ever_set = set()
        # The monotonic time of the last start, step of the clock or skip of time.
        self.steady_since = 0.0
        # Since when each closure's callout has been seen pending.
        self.pending_since = {}
        self.lines, self.printed = [], []

    @property
    def lived(self):
        """Seconds for which the service has run."""
        return self.world.clocks.monotonic()

    def tell(self, text):
        self.lines.append(f"{self.when(self.world.now)}  {text}")

    def when(self, moment):
        return f"day {(moment.date() - self.began_at.date()).days + 1:3} {moment:%H:%M:%S}"

    def live(self, seconds, until=lambda: False):
        self._note_rules()
        self.world.let_pass(STEP, until, seconds=seconds)
        self._note_rules()

    def skip(self, length: timedelta):
        self.world.skip(seconds=length.total_seconds())
        self.steady_since = self.lived

    def start(self, **changes):
        self.world.start(**SETTINGS | changes)
        self.steady_since = self.lived

    def restart(self):
        self.start(**self.world.settings)

    def settings_of_workers(self):
        return [each.service.settings for each in self.world.workers]

    def note_deaths(self, settings):
        self._dead += [(each, self.lived) for each in settings]

    def command(self, *arguments):
        ran = self.world.command(*arguments)
        self.printed += [ran.out, ran.err]
        return ran

    def begin(self, fault):
        self.faults.add(fault)

    def end(self, fault):
        if fault in self.faults:
            self.faults.remove(fault)
            self.ended[fault] = self.lived

    def remembers(self, moment):
        """Whether the database can know what happened then."""
        return not any(since < moment <= until for since, until in self.forgotten)

    def known_successes(self, closure):
        return [request for request in closure.successes if self.remembers(request.answered_at)]

    def known_requests(self, closure):
        return [request for request in closure.requests if self.remembers(request.arrived_at)]

    def last_action(self, closure, *kinds):
        """When an operator last did one of these, as far as the database knows."""
        times = [at for at, kind in closure.actions if kind in kinds and self.remembers(at)]
        return max(times, default=self.began_at)

    def is_cancelled(self, closure):
        return self.last_action(closure, "cancel") > self.last_action(closure, "resend", "force")

    def is_voided(self, closure):
        return self.last_action(closure, "void") > self.last_action(closure, "unvoid")

    def is_paused(self):
        return [False, *(paused for at, paused in self.pauses if self.remembers(at))][-1]

    def of_case(self, case_id):
        return [closure for closure in self.closures.values() if closure.case_id == case_id]

    def find(self, case_id, agent_id, at: str):
        return self.closures.get((case_id, agent_id, datetime.fromisoformat(at)))

    def of_callout(self, callout):
        return self.find(callout["case_id"], callout["agent_id"], callout["closed_at"])

    def twins(self, closure):
        """Its agent's other closures of its Case."""
        others = (each for each in self.of_case(closure.case_id) if each is not closure)
        return [each for each in others if each.agent_id == closure.agent_id]

    def twins_in_window(self, closure):
        window = timedelta(seconds=REPEAT_WINDOW)
        return [each for each in self.twins(closure) if abs(each.at - closure.at) <= window]

    def on_case(self, case_id):
        """The Case's key and receipt."""
        case = self.world.org.case(case_id)
        return case.get("Secret_Key__c"), case.get(self.world.org.schema.receipt)

    def _note_rules(self):
        in_force = self.settings_of_workers()
        in_force += [settings for settings, died in self._dead if self.lived - died < UNTIL_TAKEN_OVER]
        has_window = any(settings.repeat_window for settings in in_force)
        for closure in self.closures.values():
            if any(map(closure.is_left_out_by, in_force)) or (has_window and self._may_be_repeat(closure)):
                closure.left_out_at = self.world.now

    def _may_be_repeat(self, closure):
        """The earliest goes, unless another went already. One that is left out makes no repeats."""
        return any(
            each.requests or each.actions or (each.at < closure.at and not self._may_be_repeat(each))
            for each in self.twins_in_window(closure)
        )
