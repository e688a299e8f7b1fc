"""What was done to the service in one run, and what the workforce API got from it."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

RETENTION_DAYS = 5
# Steady traffic runs with these, and with the defaults for all that affects speed and health.
SETTINGS = {
    "retention_days": RETENTION_DAYS,
    # The time tells apart an agent's closures of one Case.
    "workforce_fields": '{"id": "Id", "agentid": "Agent.Id", "at": "ClosedAt"}',
}
# Longer intervals than the defaults make an hour cheap, and a lower limit makes 25 Cases a crowd.
FOR_MONTHS = {
    "lease_seconds": 60,
    "alert_after": 240,
    "writeback_interval": 120,
    "reconcile_interval": 900,
    "max_running_jobs": 10,
}
# What these two are while they are set. They are low, so that a few steps reach both sides of them.
HOLD_ABOVE, REPEAT_WINDOW = 3, 100
# Seconds. A 503 that takes longer comes from a gateway that had passed the request on.
PROMPT = 5
# Seconds with no worker that surely make a gap, after which health starts counting again.
GAP = 60


@dataclass(eq=False)
class Closure:
    case_id: str
    agent_id: str
    at: datetime
    name: str
    by_customer: bool
    priority: str
    # The story's `lived` when the Case was closed.
    lived: float
    requests: list = field(default_factory=list)
    # What operators did to its callout: (when, "resend", "force", "cancel", "mark", "void" and so on).
    actions: list = field(default_factory=list)
    # When a worker's settings last left it out.
    left_out_at: datetime | None = None
    # When its callout was seen held as `too_many`.
    seen_held: list = field(default_factory=list)
    # At the last restore, its Case had its receipt, or a later one that the database did not know.
    had_receipt: bool = False
    # Its receipt, or a later one, has been seen on its Case.
    is_written: bool = False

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
    """True unless the reply shows that the API did not store the request."""
    if request.status is None:
        return True
    if request.status == 503:
        is_slow = (request.answered_at - request.arrived_at).total_seconds() > PROMPT
        return is_slow or b"reset reason: connection termination" in request.reply
    return not (400 <= request.status <= 500 or request.status in (301, 307, 308))


class Story:
    def __init__(self, world, traffic=None):
        self.world, self.began_at, self.traffic = world, world.now, traffic
        self._usual = SETTINGS if traffic else SETTINGS | FOR_MONTHS
        self.settings = None  # The service's, as it was first started.
        # Seconds between poll cycles while nothing happens.
        self.step = 2 if traffic else 30
        self._by_case = defaultdict(list)
        self.closures = {}  # By Case id, agent id and time.
        self.case_names, self.deleted = {}, set()
        self.late_messages = []  # (when it was queued, Case ids)
        self.pauses = []  # (when, whether sending is paused)
        self.backfills = []  # (when, the start of its span)
        self.backup = None  # (when, the copy, the workers' settings)
        self.restores = []  # The monotonic time of each.
        self.deaths = []  # (a worker's settings, the monotonic time of its death)
        # The spans of time that restores have taken from the database.
        self.forgotten = []
        # The faults that last now, and the monotonic time at which each fault last ended.
        self.faults, self.ended = set(), {}
        # The names of the settings that a step has set.
        self.ever_set = set()
        # The monotonic time of the last start, step of the clock or skip of time.
        self.steady_since = 0.0
        # The monotonic spans in which nothing could be sent, because of a pause or for lack of a worker.
        self.stops = []
        # Those of the stops that were gaps, and when the last gap ended.
        self.gaps = []
        self.gap_ended_at = world.now
        # Since when each closure's callout has been seen due, by the closure and its number of attempts.
        self.due_since = {}
        self.api_fault = None
        # The requests whose rows the API's owners have removed, by the list of corrections.
        self.removed = set()
        # Which of `plans.KINDS` have happened.
        self.covered = set()
        self.lines, self.printed = [], []

    @property
    def lived(self):
        """Seconds for which the service has run."""
        return self.world.clocks.monotonic()

    @property
    def until_taken_over(self):
        """Seconds for which a dead worker counts as live, with its settings."""
        return self.settings.lease_seconds + 2 * self.step

    def tell(self, text):
        self.lines.append(f"{self.when(self.world.now)}  {text}")

    def when(self, moment):
        return f"day {(moment.date() - self.began_at.date()).days + 1:3} {moment:%H:%M:%S}"

    def live(self, seconds):
        began = self.lived
        self._note_rules()
        if self.traffic:
            self.traffic.flow(self, seconds)
        else:
            self.world.let_pass(self.step, seconds=seconds)
        self._note_rules()
        if self.is_paused():
            self.stops.append((began, self.lived))
        if not self.world.workers:
            # The next worker must run for a lease before it takes the dead one's jobs.
            self.stops.append((began, self.lived + self.until_taken_over))
            if seconds > GAP:
                self.gaps.append(self.stops[-1])
                self.gap_ended_at = self.world.now

    def skip(self, length: timedelta):
        self.world.skip(seconds=length.total_seconds())
        if length.total_seconds() > GAP:
            self.gap_ended_at = self.world.now
        self.steady_since = self.lived

    def start(self, **changes):
        self._watch_the_dead_anew()
        self.world.start(**self._usual | changes)
        self.settings = self.settings or self.settings_of_workers()[0]
        self.steady_since = self.lived

    def restart(self):
        self.start(**self.world.settings)

    def settings_of_workers(self):
        return [each.service.settings for each in self.world.workers]

    def _watch_the_dead_anew(self):
        """A dead worker counts until one other worker has run beside it for a whole lease."""
        # Each worker once, or a run of restarts would double the list each time.
        watched = {id(own): own for own, died in self.deaths if self.lived - died < self.until_taken_over}
        self.deaths += [(settings, self.lived) for settings in watched.values()]

    def note_deaths(self, settings):
        self._watch_the_dead_anew()
        self.deaths += [(each, self.lived) for each in settings]
        self.stops.append((self.lived, self.lived + self.until_taken_over))

    def new_cases(self, count, **fields):
        cases = self.world.org.create_cases(count, **fields)
        for case_id in cases:
            self.case_names[case_id] = f"Case {len(self.case_names) + 1}"
        return cases

    def close(self, cases, agent_id):
        """Close these Cases in the org. No message is sent."""
        org = self.world.org
        org.close(cases, agent_id)
        for case in map(org.case, cases):
            case_id, at = case["Id"], case["ClosedDate"]
            name = f"{self.who(agent_id)}'s closure of {self.case_names[case_id]}"
            if earlier := sum(each.agent_id == agent_id for each in self.of_case(case_id)):
                name += f" (number {earlier + 1})"
            closure = Closure(
                case_id, agent_id, at, name, agent_id == org.customer, case["Priority"], self.lived
            )
            self.closures[case_id, agent_id, at] = closure
            self._by_case[case_id].append(closure)

    def who(self, user_id):
        agents = self.world.org.agents
        return f"agent {agents.index(user_id) + 1}" if user_id in agents else "a customer"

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
        return self.last_action(closure, "cancel") > self.last_action(closure, "resend", "force", "mark")

    def is_marked(self, closure):
        return self.last_action(closure, "mark") > self.began_at

    def is_voided(self, closure):
        return self.last_action(closure, "void") > self.last_action(closure, "unvoid")

    def is_paused(self):
        return [False, *(paused for at, paused in self.pauses if self.remembers(at))][-1]

    def of_case(self, case_id):
        return self._by_case[case_id]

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
        if not self.ever_set:
            return
        in_force = self.settings_of_workers()
        in_force += [settings for settings, died in self.deaths if self.lived - died < self.until_taken_over]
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
