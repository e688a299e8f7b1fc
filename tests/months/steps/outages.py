"""The workforce API and Salesforce fail, and work again."""

from app.simulator import Reply
from tests.months.steps.cases import close

ENVOY_RESET = (
    "upstream connect error or disconnect/reset before headers. reset reason: connection termination"
)
API_FAULTS = {
    "answers 500": {"outage": "500"},
    "answers 503": {"outage": "503"},
    "answers 410": {"outage": "410"},
    "rejects each request": {"outage": "422"},
    "hangs": {"outage": "hang"},
    "stores each request, and then answers 502": {"success": Reply(502)},
    "stores each request, and then answers 302": {"success": Reply(302, "", {"Location": "/thanks"})},
    "stores each request, and then answers 520": {"success": Reply(520, "Unknown error")},
    "stores each request, and Envoy answers 503": {"success": Reply(503, ENVOY_RESET)},
    "stores each request, and answers 503 after 8 s": {"success": Reply(503, delay_seconds=8)},
    "stores each request, and answers too late": {"success": Reply(delay_seconds=45)},
    "takes 20 s": {"success": Reply(delay_seconds=20)},
    "gives no key": {"success": Reply(200, {"success": True})},
}


def break_api(story, dice):
    fault = dice.choice(list(API_FAULTS))
    vars(story.world.workforce).update({"outage": None, "success": Reply()} | API_FAULTS[fault])
    story.api_fault = fault
    story.tell(f"the API {fault}")
    if dice.random() < 0.5:
        close(story, dice)
    return True


def mend_api(story, dice=None):
    api = story.world.workforce
    if not story.api_fault:
        return False
    api.outage, api.success, story.api_fault = None, Reply(), None
    story.tell("the API is well")
    return True


def bad_case(story, dice):
    close(story, dice, 1)
    case_id = list(story.case_names)[-1]
    story.world.workforce.failing_ids.add(case_id)
    story.tell(f"the API answers 500 for {story.case_names[case_id]}")
    return not story.of_case(case_id)[0].by_customer


def break_org(story, dice):
    org = story.world.org
    org.outage, org.validation_rule, told = dice.choice(
        [("503", None, "is down"), ("lock", None, "has its rows locked"), (None, "No", "refuses saves")]
    )
    story.begin("org")
    story.tell(f"the org {told}")
    return True


def mend_org(story, dice=None):
    if "org" not in story.faults:
        return False
    story.world.org.outage = story.world.org.validation_rule = None
    story.end("org")
    story.tell("the org is well")
    return True
