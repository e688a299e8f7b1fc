"""Fills in the templates in `force-app/`, as a source project that the Salesforce CLI can deploy.

Its weak point: the files are checked against the Metadata API's schema, and an org checks more than that.
"""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote
from xml.sax.saxutils import escape

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic import HttpUrl, ValidationError

from app.core.errors import Conflict, RelayError
from app.core.fields import AGENT
from app.core.org_names import OrgNames
from app.core.resources import shipped
from app.salesforce.client.cases import STANDARD_FIELDS
from app.salesforce.client.described import distinct
from app.settings import PREFIX, Settings
from app.settings.files import create_private

SOURCE = "force-app"
_MESSAGE_TEMPLATE = "main/default/workflows/Case.workflow-meta.xml"
_FLOW_TEMPLATE = "main/default/flows/Caserelay_Case_Closed.flow-meta.xml"
# What differs between orgs, or is secret, is in this folder. The Salesforce CLI fills it in as it deploys.
PRIVATE = ".caserelay"
TOKEN_FILE = f"{PRIVATE}/endpoint"
# The files of the source that were written last time, so that none of them is left behind.
_WRITTEN = "caserelay-files.txt"
_PROJECT = "sfdx-project.json"
# For each private value: the template that has it, and what stands for it there. If the source is deployed
# without them, the Flow runs in no org, and nothing under .invalid resolves.
_PLACEHOLDERS = {
    "own_org": (_FLOW_TEMPLATE, "REPLACE_WITH_ORG"),
    "endpoint": (_MESSAGE_TEMPLATE, "https://replace-with-endpoint.invalid"),
    "integration_user": (_MESSAGE_TEMPLATE, "user@replace-with-user.invalid"),
}
ROUTE = "/salesforce/outbound"
LONGEST_ENDPOINT = 255

# What a lookup would read, without the timestamp that only walks go by.
MESSAGE_FIELDS = (*(name for name in STANDARD_FIELDS if name != "SystemModstamp"), "OwnerId")

# The standard fields of Case that have field-level security. A permission set may not name the others.
_SECURED_FIELDS = (
    "AccountId",
    "AssetId",
    "BusinessHoursId",
    "ClosedDate",
    "ContactId",
    "Description",
    "EntitlementId",
    "IsClosedOnCreate",
    "IsEscalated",
    "Origin",
    "ParentId",
    "Priority",
    "Reason",
    "Subject",
    "SuppliedCompany",
    "SuppliedEmail",
    "SuppliedName",
    "SuppliedPhone",
    "Type",
)
_KEY_TEMPLATE = "main/default/objects/Case/fields/Secret_Key__c.field-meta.xml"


def render(
    settings: Settings,
    url: str | None,
    integration_user: str | None,
    *,
    existing_key_field: bool = False,
    case_merge: bool = False,
) -> dict[str, str]:
    """The text of each file, by its path in the project. With RECONCILE_ONLY it has no outbound message."""
    private = _private_values(settings, url, integration_user)
    names, key_field = settings.org_names, settings.salesforce_key_field
    added = names.closed_at, names.closed_by, names.receipt
    merge_field = "MasterRecordId" if case_merge else None
    sent = distinct([*MESSAGE_FIELDS, *added, settings.agent_field, merge_field])
    _check_key_field(key_field, sent, existing_key_field)
    requested = [source for source in settings.workforce_fields.values() if not source.startswith(AGENT)]
    named = [name for text in (settings.case_filter or "", *requested) for name in _case_fields(text)]
    read = _secured([*sent, *STANDARD_FIELDS, *named])
    written = key_field.lower(), names.receipt.lower()
    values = {
        "api_version": settings.salesforce_api_version,
        **{
            name: placeholder if name in private else None for name, (_, placeholder) in _PLACEHOLDERS.items()
        },
        "names": names,
        "label_prefix": names.prefix.replace("_", " ").strip() + " " if names.prefix else "",
        "key_field": key_field,
        "message_fields": sent,
        "read_fields": [name for name in read if name.lower() not in written],
    }
    templates = Environment(
        loader=FileSystemLoader(shipped(SOURCE)),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    left_out = {_KEY_TEMPLATE: existing_key_field, _MESSAGE_TEMPLATE: settings.reconcile_only}
    files = {
        _path(name, names, key_field): templates.get_template(name).render(values)
        for name in templates.list_templates(["xml"])
        if not left_out.get(name)
    }
    project = {
        "name": "caserelay",
        "packageDirectories": [{"path": SOURCE, "default": True}],
        "sourceApiVersion": settings.salesforce_api_version,
        "replacements": [
            {
                "filename": f"{SOURCE}/{template}",
                "stringToReplace": placeholder,
                "replaceWithFile": f"{PRIVATE}/{name}",
            }
            for name, (template, placeholder) in _PLACEHOLDERS.items()
            if name in private
        ],
    }
    # The CLI puts each value into XML as it is.
    of_org = {f"{PRIVATE}/{name}": escape(value) for name, value in private.items()}
    listed = "".join(f"{name}\n" for name in sorted(files))
    return files | of_org | {_PROJECT: json.dumps(project, indent=2) + "\n", _WRITTEN: listed}


def write(folder: Path, files: dict[str, str]) -> None:
    """The folder is new or empty, or has a project that this wrote before."""
    is_empty = not folder.exists() or (
        folder.is_dir() and all(each.name == ".git" for each in folder.iterdir())
    )
    if not (is_empty or _is_our_project(folder)):
        raise Conflict(f"{folder} is neither empty nor a project that caserelay wrote; name a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    ignored = _lines(folder / ".gitignore")
    missing = [line for line in (f"/{PRIVATE}/", ".sf/", ".sfdx/") if line not in ignored]
    (folder / ".gitignore").write_text(
        "".join(f"{line}\n" for line in [*ignored, *missing]), encoding="utf-8"
    )

    # A file that is left over from an earlier run would be deployed with the rest.
    earlier = set(_lines(folder / _WRITTEN))
    for path in [*folder.glob(f"{SOURCE}/**/*.xml"), *folder.glob(f"{PRIVATE}/*")]:
        if path.parent.name == PRIVATE or path.relative_to(folder).as_posix() in earlier:
            path.unlink()
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.parent.name == PRIVATE:
            create_private(path, text)
        else:
            path.write_text(text, encoding="utf-8")


def _private_values(settings: Settings, url: str | None, user: str | None) -> dict[str, str]:
    # Characters 3 to 15 are the same in both forms of an id.
    values = {"own_org": settings.salesforce_org_id[2:15]}
    if settings.reconcile_only:
        return values
    if url:
        values["endpoint"] = _endpoint(url, settings.ingest_token[0].get_secret_value())
    if user and not (user.isprintable() and re.fullmatch(r"[^@ ]+@[^@ ]+", user)):
        raise RelayError("the integration user must be a Salesforce username, such as relay@example.com")
    if missing := [option for option, given in (("--url", url), ("--integration-user", user)) if not given]:
        raise RelayError(
            f"the outbound message needs {' and '.join(missing)}, so nothing was written. "
            f"If Salesforce is to send no messages, set {PREFIX}RECONCILE_ONLY=true"
        )
    return values | {"integration_user": str(user)}


def _is_our_project(folder: Path) -> bool:
    with suppress(OSError, ValueError, TypeError, KeyError):
        return bool(json.loads((folder / _PROJECT).read_bytes())["name"] == "caserelay")
    return False


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []


def _path(template: str, names: OrgNames, key_field: str) -> str:
    """A file is named after what it defines. The templates have those names without the prefix."""
    renamed = {
        "Callout__c": names.callout_object,
        "Closed_At__c": names.closed_at,
        "Closed_By__c": names.closed_by,
        "Sent_For__c": names.receipt,
        "Secret_Key__c": key_field,
    }
    return SOURCE + "/" + re.sub(r"\w+__c", lambda name: renamed.get(name[0], name[0]), template)


def _case_fields(soql: str) -> list[str]:
    """The words in SOQL that may be Case fields. `Account.Name` gives the lookup, `AccountId`."""
    fields = []
    # For each open parenthesis, whether it is in a subquery, whose fields are another object's.
    in_subquery = [False]
    for token in re.findall(r"'(?:\\.|[^'\\])*'|[\w.]+|[()]", soql):
        if token == "(":
            in_subquery.append(in_subquery[-1])
        elif token == ")":
            in_subquery = in_subquery[:-1] or [False]
        elif token.upper() == "SELECT":
            in_subquery[-1] = True
        elif not (in_subquery[-1] or token.startswith("'")):
            name, dot, _ = re.sub(r"(?i)^Case\.", "", token).partition(".")
            if dot:
                name = name[:-1] + "c" if name.lower().endswith("__r") else name + "Id"
            fields.append(name)
    return fields


def _secured(fields: Iterable[str]) -> list[str]:
    """Those that a permission set must grant before they can be read."""
    standard = {name.lower(): name for name in _SECURED_FIELDS}
    return distinct(name if name.lower().endswith("__c") else standard.get(name.lower()) for name in fields)


def _endpoint(url: str, token: str) -> str:
    """No error quotes the address, since a token may have been pasted with it."""
    try:
        address = HttpUrl(url)
    except ValidationError:
        raise RelayError("--url must be an https address, such as https://relay.example.com") from None
    if address.scheme != "https":
        raise RelayError("--url must be https; plain http would show the ingest token to the network")
    if address.username or address.password or any(mark in url for mark in "?#"):
        raise RelayError("--url must have no login, query or fragment; the ingest token is added to it")
    if address.port != 443 and (address.port or 0) < 1024:
        raise RelayError("--url needs port 443, or 1024 and up; Salesforce sends https to no other")
    endpoint = f"{str(address).rstrip('/').removesuffix(ROUTE)}{ROUTE}?token={quote(token, safe='')}"
    if len(endpoint) > LONGEST_ENDPOINT:
        raise RelayError(
            f"the endpoint would have {len(endpoint)} characters, and Salesforce takes {LONGEST_ENDPOINT}; "
            f"shorten --url or the first {PREFIX}INGEST_TOKEN"
        )
    return endpoint


def _check_key_field(name: str, sent: list[str], exists: bool) -> None:
    setting = f"{PREFIX}SALESFORCE_KEY_FIELD"
    if name.lower() in map(str.lower, sent):
        raise RelayError(f"{setting}: {name} has another use; the key needs a field of its own")
    stem = name.removesuffix("__c")
    if not exists and (stem == name or len(stem) > 40 or "__" in stem or stem.endswith("_")):
        raise RelayError(
            f"{setting}: a new field needs a name like Secret_Key__c, of up to 43 characters; "
            f"if the org already has {name}, give --existing-key-field"
        )
