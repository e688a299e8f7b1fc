"""Finds the problems that have one cause, so that people are told of that cause once.

Each problem keeps its name, because alert rules use the names. Only its `cause` changes, and for an outage
of Salesforce also its words.
"""

from app.core.times import span
from app.core.words import counted
from app.monitoring import error_advice, labels, manual
from app.monitoring.problem import (
    API_DOWN,
    DOCTOR,
    FALLING_BEHIND,
    NO_WORKER,
    OVERDUE,
    Look,
    Problem,
    ProblemWords,
)
from app.monitoring.stages import ORG_JOBS, Stage, StageName
from app.workforce.replies import Fault

SALESFORCE = "salesforce"
SALESFORCE_IS_BACK = "Calls to Salesforce are working again."
_MAY_CALL_SALESFORCE = (*ORG_JOBS, StageName.CHAINS)


def assign(look: Look, problems: list[Problem]) -> list[Problem]:
    problems = _blame_salesforce(look, problems)
    lacks_worker = any(problem.name == NO_WORKER for problem in problems)
    for problem in problems:
        stage = look.stage(problem.stage)
        if (
            lacks_worker
            and problem.since
            and stage
            and (not stage.error or stage.error_code == Fault.WORKER_LOST)
        ):
            problem.cause = NO_WORKER
    # Callouts become overdue when delivery has been held up for long enough.
    held_up = (
        each for each in problems if each.name in (NO_WORKER, API_DOWN, FALLING_BEHIND) and each.is_grave
    )
    if delay := next(held_up, None):
        for problem in problems:
            if problem.name == OVERDUE:
                problem.cause = delay.cause
    return problems


def _blame_salesforce(look: Look, problems: list[Problem]) -> list[Problem]:
    """When Salesforce cannot be used at all, every stage that calls it gets stuck."""
    of_org = (stage for stage in look.stages if stage.name in _MAY_CALL_SALESFORCE)
    failing = next((stage for stage in of_org if error_advice.of_org_outage(stage.error_code)), None)
    if failing is None:
        return problems
    stuck = [each for each in problems if each.since and _waits_for_salesforce(look.stage(each.stage))]
    if not stuck:
        return problems
    words, is_grave = _outage(look, failing, stuck), bool(_waiting(look, StageName.LOOKUP))
    return [
        Problem.of(each.name, SALESFORCE, each.stage, is_grave, words._replace(since=each.since))
        if each in stuck
        else each
        for each in problems
    ]


def _waits_for_salesforce(stage: Stage | None) -> bool:
    if stage is None or stage.name not in _MAY_CALL_SALESFORCE:
        return False
    # A job whose first call has yet to time out has no error.
    return bool(error_advice.of_org_outage(stage.error_code)) if stage.error else stage.name in ORG_JOBS


def _outage(look: Look, failing: Stage, stuck: list[Problem]) -> ProblemWords:
    outage, error = error_advice.of_org_outage(failing.error_code), str(failing.error)
    assert outage
    length = span(look.tx.now - min(each.since or look.tx.now for each in stuck))
    if closures := _waiting(look, StageName.LOOKUP):
        effect = f"Closures that need an answer from Salesforce are not being sent: {closures:,} waiting."
    elif look.settings.reconcile_only:
        effect = "No new closure is found or sent until this ends."
    else:
        effect = "Closures that Salesforce reports are still being sent."
    keys = _waiting(look, StageName.WRITEBACK)
    kept = f"{counted(keys, 'key')} will be written afterwards. " if keys else ""
    stages = ", ".join(dict.fromkeys(labels.STAGES[each.stage] for each in stuck if each.stage))
    return ProblemWords(
        f"{outage.summary} for {length}. {effect}",
        f"{outage.advice} {kept}These stages are held up: {stages}. The last error: {error.rstrip('.')}.",
        [DOCTOR],
        heading=manual.SALESFORCE_OUTAGE,
    )


def _waiting(look: Look, name: StageName) -> int:
    stage = look.stage(name)
    return stage.waiting if stage else 0
