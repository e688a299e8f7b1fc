"""Checks that the org has the package's fields, object and Flow, under the names that the settings give."""

from collections.abc import Iterator

from app.core.org_names import OrgNames
from app.core.times import EPOCH
from app.salesforce.client.cases import STANDARD_FIELDS
from app.salesforce.client.described import Described
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import Org
from app.salesforce.setup.doctor.context import Examination
from app.salesforce.setup.findings import DEPLOY, Finding, fault, ok, warning
from app.settings import PREFIX
from app.trigger.policy import Policy
from app.trigger.rules import valid_stamps

MIRROR_FIELDS = (
    "Case__c",
    "Key__c",
    "State__c",
    "Agent_Id__c",
    "Attempts__c",
    "Last_Attempt_At__c",
    "Last_Status_Code__c",
    "Last_Error__c",
    "Resend__c",
)
_UNPREFIXED = OrgNames("")


def case_fields(context: Examination) -> Iterator[Finding]:
    needed = [*STANDARD_FIELDS, *filter(None, [context.settings.agent_field])]
    if hidden := [name for name in needed if not context.case.field(name)]:
        fix = f"Give the integration user read access, and check the spelling of {PREFIX}AGENT_FIELD."
        yield fault("Case fields", f"missing, or hidden from the integration user: {', '.join(hidden)}", fix)
    else:
        yield ok("Case fields", "readable")


def key_field(context: Examination) -> Iterator[Finding]:
    name = context.settings.salesforce_key_field
    key = context.case.field(name)
    if key is None:
        yield fault("key field", f"Case.{name} is missing, or hidden from the integration user", DEPLOY)
    elif not (key.updateable and context.case.updateable):
        fix = "Assign Caserelay_Integration, or grant Edit on Case and on this field."
        yield fault("key field", f"the integration user may not edit Case.{name}", fix)
    # The flag stands for Shield. Classic encryption, which the package uses, shows in the type.
    elif not (key.encrypted or key.type == "encryptedstring"):
        yield warning(
            "key field", f"Case.{name} is not encrypted", "Limit who may read it, or use a new field."
        )
    else:
        yield ok("key field", f"Case.{name} is encrypted and writable")


def prefixed_names(context: Examination) -> Iterator[Finding]:
    """With the wrong prefix each name is missing, and a second deployment is not the fix."""
    ours = context.settings.salesforce_prefix
    theirs = _deployed_prefixes(context)
    if theirs and ours.lower() not in map(str.lower, theirs):
        detail = f"it is {ours or 'none'}, but the org has the package as {OrgNames(theirs[0]).closed_at}"
        fix = f"Set {PREFIX}SALESFORCE_PREFIX={theirs[0] or 'none'}, and restart the service."
        yield fault("SALESFORCE_PREFIX", detail, fix)
        return
    sobject = context.settings.org_names.callout_object
    callout = _describe(context.org, sobject)
    if callout and _is_the_orgs_own(callout):
        detail = f"it is {ours or 'none'}, but {sobject} is not the package's object"
        fix = (
            f"Set another {PREFIX}SALESFORCE_PREFIX. A deployment with this one would merge into that object."
        )
        yield fault("SALESFORCE_PREFIX", detail, fix)
        return
    yield _stamps(context)
    yield _receipt(context)
    if context.settings.callout_mirror != "off":
        yield _mirror(context, callout)


def flow(context: Examination) -> Iterator[Finding]:
    soql = "SELECT IsActive, IsOutOfDate FROM FlowDefinitionView WHERE ApiName = 'Caserelay_Case_Closed'"
    found = next(iter(context.org.query(soql)), None)
    loss = "so closures get no stamps" + ("" if context.settings.reconcile_only else " and no message")
    if found is None:
        yield warning("Flow", f"the org lacks Caserelay Case Closed, {loss}", DEPLOY)
    elif not found["IsActive"]:
        yield warning("Flow", f"Caserelay Case Closed is inactive, {loss}", "Activate it in Setup, Flows.")
    elif found["IsOutOfDate"]:
        detail = (
            "an old version of Caserelay Case Closed runs; one that was copied from another org does nothing"
        )
        yield warning("Flow", detail, "Activate its latest version in Setup, Flows.")
    else:
        yield ok("Flow", "Caserelay Case Closed is active")


def flow_by_stamps(context: Examination) -> Iterator[Finding]:
    """The Flow's own state can be read only with View Setup, but its stamps show whether it runs."""
    names = context.settings.org_names
    if not context.cases.has_field(names.closed_at):
        return  # The check of the stamps reports that.
    latest = max(context.recent.values(), key=lambda record: record.new.closed_date or EPOCH, default=None)
    if latest is None:
        yield ok("Flow", "no Case was closed in the last week. Close one, and doctor will see whether it ran")
    elif valid_stamps(latest, Policy(context.org.now(), connected=True, names=names)):
        yield ok("Flow", f"it stamped the latest closure, of Case {latest.new.number}")
    else:
        yield warning(
            "Flow",
            f"it did not stamp the latest closure, of Case {latest.new.number}",
            "In Setup, under Flows, activate the latest version of Caserelay Case Closed. Then close a Case.",
        )


def _deployed_prefixes(context: Examination) -> list[str]:
    """An org may have a Closed_At__c of its own, so the receipt or our callout object must be there too."""
    fields, stamp = context.case.by_name, _UNPREFIXED.closed_at.lower()
    prefixes = []
    for name in [name for name in fields if name.endswith(stamp)]:
        names = OrgNames(fields[name].name[: -len(stamp)])
        callout = _describe(context.org, names.callout_object)
        if names.receipt.lower() in fields or (callout and callout.field("Resend__c")):
            prefixes.append(names.prefix)
    return prefixes


def _is_the_orgs_own(callout: Described) -> bool:
    custom = {name for name in callout.by_name if name.endswith("__c")}
    return "resend__c" not in custom and not custom <= {name.lower() for name in MIRROR_FIELDS}


def _describe(org: Org, sobject: str) -> Described | None:
    try:
        return org.describe(sobject)
    except OrgError as error:
        if error.is_lack_of_access:
            return None
        raise


def _stamps(context: Examination) -> Finding:
    stamps = context.settings.org_names.closed_at, context.settings.org_names.closed_by
    if absent := [stamp for stamp in stamps if not context.case.field(stamp)]:
        return warning("stamps", f"no {' or '.join(absent)}: closers must be found in CaseHistory", DEPLOY)
    return ok("stamps", f"{' and '.join(stamps)} are readable")


def _receipt(context: Examination) -> Finding:
    name = context.settings.org_names.receipt
    field = context.case.field(name)
    if field and field.updateable:
        return ok("receipt", f"{name} is writable")
    problem = f"{name} is read-only" if field else f"no {name}"
    return warning("receipt", f"{problem}: a lost or restored database may send closures again", DEPLOY)


def _mirror(context: Examination, callout: Described | None) -> Finding:
    sobject = context.settings.org_names.callout_object
    fix = f"{DEPLOY} Or set {PREFIX}CALLOUT_MIRROR=off."
    if callout is None:
        return fault(sobject, "the object is missing, or hidden from the integration user", fix)
    if closed := [name for name in MIRROR_FIELDS if not callout.may_edit(name)]:
        return fault(sobject, f"missing or read-only: {', '.join(closed)}", fix)
    return ok(sobject, "writable")
