import json
import os
import re
import stat
import subprocess
import sys
from copy import deepcopy
from importlib.resources import files
from urllib.parse import parse_qs, urlsplit

import pytest
from lxml import etree

from app.cli import main
from app.salesforce.client import cases
from app.salesforce.setup.doctor.deployed import MIRROR_FIELDS
from app.salesforce.setup.package import TOKEN_FILE
from app.salesforce.sync import mirror
from app.settings import PREFIX
from app.simulator import schema as simulated
from tests.outside import checks

METADATA, XSD = "http://soap.sforce.com/2006/04/metadata", "http://www.w3.org/2001/XMLSchema"
# The source format names a file's type in its suffix.
TYPES = {
    "customPermission": "CustomPermission",
    "field": "CustomField",
    "flow": "Flow",
    "layout": "Layout",
    "listView": "ListView",
    "object": "CustomObject",
    "permissionset": "PermissionSet",
    "tab": "CustomTab",
    "workflow": "Workflow",
}
ORG_ID, TOKEN = "00Dxx0000001AbCEAU", "a token+with&<odd>/signs%é"
REQUIRED = {
    "ingest_token": f"{TOKEN},the-second-ingest-token",
    "operator_token": "operator-token-for-tests",
    "salesforce_org_id": ORG_ID[:15],
    "workforce_url": "http://127.0.0.1/closed-cases",
}
CALLOUT = "Caserelay_Callout__c"
CLOSED_AT, CLOSED_BY, RECEIPT = (f"Caserelay_{name}__c" for name in ("Closed_At", "Closed_By", "Sent_For"))
GIVEN = ("--url", "https://relay.example.com", "--integration-user", "relay@example.com")


class Project:
    def __init__(self, folder, code, out, err):
        self.folder, self.code, self.out, self.err = folder, code, out, err

    def read(self, name):
        """The file with this name and type, as it is deployed, and without its namespace."""
        (path,) = self.folder.rglob(f"{name}-meta.xml")
        text = path.read_text()
        for each in json.loads((self.folder / "sfdx-project.json").read_text())["replacements"]:
            if path == self.folder / each["filename"]:
                text = text.replace(
                    each["stringToReplace"], (self.folder / each["replaceWithFile"]).read_text()
                )
        return etree.fromstring(text.encode().replace(f' xmlns="{METADATA}"'.encode(), b""))

    def fields(self, sobject):
        paths = self.folder.glob(f"force-app/main/default/objects/{sobject}/fields/*")
        roots = [self.read(path.name.removesuffix("-meta.xml")) for path in paths]
        return {root.findtext("fullName"): {tag.tag: tag.text for tag in root} for root in roots}

    def grants(self, name):
        """Whether each readable field may also be edited."""
        granted = self.read(f"Caserelay_{name}.permissionset").xpath("fieldPermissions[readable='true']")
        fields = {grant.findtext("field"): grant.findtext("editable") == "true" for grant in granted}
        assert len(fields) == len(granted)
        return fields

    def rights(self, name):
        root = self.read(f"Caserelay_{name}.permissionset")
        return set(root.xpath("userPermissions[enabled='true']/name/text()"))

    def message(self, tag):
        return self.read("Case.workflow").xpath(f"outboundMessages/{tag}/text()")


@pytest.fixture
def generate(tmp_path, monkeypatch, capsys):
    def run(*options, **settings):
        monkeypatch.chdir(tmp_path)
        for name, value in (REQUIRED | settings).items():
            monkeypatch.setenv(f"{PREFIX}{name.upper()}", value)
        monkeypatch.setattr(sys, "argv", ["caserelay", "salesforce-package", "project", *options])
        with pytest.raises(SystemExit) as ended:
            main()
        return Project(tmp_path / "project", ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def project(generate):
    return generate(*GIVEN)


@pytest.fixture
def flow(project):
    return project.read("Caserelay_Case_Closed.flow")


@pytest.fixture(scope="module")
def schema():
    wsdl = etree.fromstring(files("simple_salesforce").joinpath("metadata.wsdl").read_bytes())
    types = etree.fromstring(etree.tostring(wsdl.find(f".//{{{XSD}}}schema")))
    # The WSDL declares these types, but no document that is one of them.
    for name in TYPES.values():
        etree.SubElement(types, f"{{{XSD}}}element", name=name, type=f"tns:{name}")
    return etree.XMLSchema(types)


def walk(flow, org_id=ORG_ID, failing=(), permissions=()):
    """The names of the elements that a run visits. A fault with no path would undo the agent's save."""
    visited, target = [], flow.findtext("start/connector/targetReference")
    while target:
        assert target not in visited
        visited.append(target)
        (element,) = flow.xpath("*[name=$name]", name=target)
        if target in failing:
            target = element.findtext("faultConnector/targetReference")
            assert target, "unhandled fault"
        elif element.tag == "decisions":
            met = [rule for rule in element.findall("rules") if holds(flow, rule, org_id, permissions)]
            path = met[0].find("connector") if met else element.find("defaultConnector")
            target = None if path is None else path.findtext("targetReference")
        else:
            target = element.findtext("connector/targetReference")
    return visited


def holds(flow, rule, org_id, permissions):
    (condition,) = rule.xpath("conditions[operator='EqualTo'][rightValue/booleanValue='true']")
    name = condition.findtext("leftValueReference")
    if name.startswith("$Permission."):
        return name.removeprefix("$Permission.") in permissions
    (formula,) = flow.xpath("formulas[name=$name]/expression/text()", name=name)
    first, length, text = re.fullmatch(
        r'MID\({!\$Organization.Id}, (\d+), (\d+)\) = "(\w+)"', formula
    ).groups()
    return org_id[int(first) - 1 :][: int(length)] == text


@pytest.mark.parametrize("options", [GIVEN, (*GIVEN, "--existing-key-field", "--case-merge")])
def test_every_file_is_valid_metadata_of_its_type(generate, schema, options):
    project = generate(*options, agent_field="Handler__c")

    kinds = set()
    for path in filter(lambda path: path.is_file(), (project.folder / "force-app").rglob("*")):
        name, kind = path.name.removesuffix("-meta.xml").rsplit(".", 1)
        root = etree.fromstring(path.read_bytes())
        schema.assertValid(root)
        assert root.tag == f"{{{METADATA}}}{TYPES[kind]}"
        assert root.findtext(f"{{{METADATA}}}fullName", name) == name
        assert all(len(text.text) <= 255 for text in root.iter("{*}description", "{*}inlineHelpText"))
        kinds.add(kind)
    assert kinds == set(TYPES)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("RecordAfterSave", "RecordAfterClose"),
        ("faultConnector", "errorConnector"),
        ("<label>Caserelay Case Closed</label>", ""),
    ],
)
def test_the_schema_rejects_a_broken_file(project, schema, right, wrong):
    (path,) = project.folder.rglob("*.flow-meta.xml")

    assert not schema.validate(etree.fromstring(path.read_text().replace(right, wrong).encode()))


def test_the_flow_starts_only_on_the_move_to_closed(flow):
    start = flow.find("start")

    assert [text.strip() for text in start.xpath("filters//text()[normalize-space()]")] == [
        "IsClosed",
        "EqualTo",
        "true",
    ]
    assert start.findtext("doesRequireRecordChangedToMeetCriteria") == "true"
    assert start.findtext("object") == "Case"
    assert start.findtext("triggerType") == "RecordAfterSave"
    assert start.findtext("recordTriggerType") == "CreateAndUpdate"


@pytest.mark.parametrize("org_id", [ORG_ID, ORG_ID[:15]])
def test_the_flow_stamps_and_then_sends(project, flow, org_id):
    stamps = {
        stamp.findtext("field"): stamp.findtext("value/elementReference")
        for stamp in flow.xpath("recordUpdates[name='Stamp'][inputReference='$Record']/inputAssignments")
    }

    assert walk(flow, org_id) == ["Which_Org", "Is_Bypassed", "Stamp", "Send"]
    assert stamps == {CLOSED_AT: "$Record.ClosedDate", CLOSED_BY: "$User.Id"}
    assert flow.findtext("actionCalls[name='Send']/actionName") == f"Case.{project.message('fullName')[0]}"


@pytest.mark.parametrize("sandbox", ["00Dxx0000009XyZ", "00Dxx0000001Abc"])
def test_a_sandbox_copy_does_nothing_although_its_refresh_rewrites_the_org_id(flow, sandbox):
    copy = etree.fromstring(etree.tostring(flow).replace(ORG_ID[:15].encode(), sandbox.encode()))

    assert walk(copy, sandbox) == ["Which_Org"]


def test_no_fault_stops_the_save_and_a_failed_stamp_still_sends(flow):
    fallible = flow.xpath("(actionCalls | subflows | customErrors | *[starts-with(name(), 'record')])/name")

    assert walk(flow, failing={"Stamp"})[-3:] == ["Stamp", "Record_Stamp_Fault", "Send"]
    assert walk(flow, failing={name.text for name in fallible})[-3:] == [
        "Send",
        "Record_Send_Fault",
        "Leave_To_Reconcile",
    ]

    unguarded = deepcopy(flow)
    etree.strip_elements(unguarded, "faultConnector")
    with pytest.raises(AssertionError, match="unhandled fault"):
        walk(unguarded, failing={"Stamp"})


@pytest.mark.parametrize("step", ["Stamp", "Send"])
def test_a_fault_leaves_a_record_in_the_list_of_undelivered_callouts(project, flow, step):
    visited = walk(flow, failing={step})
    (create,) = flow.xpath("recordCreates[name=$name]", name=visited[visited.index(step) + 1])
    values = {each.findtext("field"): each.findtext("value/*") for each in create.findall("inputAssignments")}
    (error,) = flow.xpath("formulas[name=$name]/expression/text()", name=values["Last_Error__c"])

    assert create.findtext("object") == CALLOUT
    assert set(values) <= set(project.fields(CALLOUT))
    assert (values["Case__c"], values["State__c"]) == ("$Record.Id", mirror.FLOW_FAULT)
    assert error.endswith(f"{{!$Flow.FaultMessage}}, {mirror.ERROR_LENGTH})")
    assert project.read("*.listView").xpath("filters/*/text()") == ["State__c", "notEqual", "delivered"]


def test_the_flow_is_a_draft_and_runs_last(project, flow):
    assert (flow.findtext("status"), flow.findtext("triggerOrder")) == ("Draft", "2000")
    assert "Activate it" in project.out


def test_only_the_bypass_set_skips_the_flow(project, flow):
    bypass = project.read("Caserelay_Bypass.permissionset")
    (granted,) = bypass.xpath("customPermissions[enabled='true']/name/text()")
    holders = [path for path in project.folder.rglob("*.xml") if "<customPermissions>" in path.read_text()]

    assert walk(flow, permissions={granted}) == ["Which_Org", "Is_Bypassed"]
    assert len(holders) == 1
    for root in bypass, project.read(f"{granted}.customPermission"):
        assert "IGNORED_AGENTS" in root.findtext("description")


def test_selftest_has_its_extra_rights_in_a_set_of_its_own(project):
    (case,) = project.read("Caserelay_Selftest.permissionset").xpath("objectPermissions[object='Case']")

    assert {tag.tag for tag in case if tag.text == "true"} == {
        "allowCreate",
        "allowDelete",
        "allowEdit",
        "allowRead",
    }
    assert project.rights("Selftest") == {"EnableNotifications", "ViewSetup", "ViewRoles", "ViewAllUsers"}


def test_the_callout_object_holds_what_the_mirror_writes(project):
    class Row:
        def __getattr__(self, name):
            return None

    fields = project.fields(CALLOUT)

    assert set(fields) == set(MIRROR_FIELDS) == {*mirror._record(Row()), "Resend__c"}
    assert int(fields["Last_Error__c"]["length"]) == mirror.ERROR_LENGTH
    assert fields["Key__c"]["unique"] == fields["Key__c"]["externalId"] == "true"
    assert (fields["Case__c"]["type"], fields["Case__c"]["deleteConstraint"]) == ("Lookup", "SetNull")


@pytest.mark.parametrize("sobject", [simulated.CASE, simulated.CALLOUT], ids=lambda sobject: sobject.name)
def test_the_simulated_org_has_the_same_fields(project, sobject):
    types = {"Text": "string", "EncryptedText": "encryptedstring", "Lookup": "reference", "Number": "double"}
    types |= {"DateTime": "datetime", "Checkbox": "boolean"}

    assert {
        name: (types[field["type"]], int(field.get("length", 0)))
        for name, field in project.fields(sobject.name).items()
    } == {
        field.name: (field.type, 0 if field.holds_id else field.length)
        for field in sobject.fields
        if field.name.endswith("__c")
    }


def test_each_permission_set_grants_what_its_users_need(project):
    stamps = {f"Case.{CLOSED_AT}": False, f"Case.{CLOSED_BY}": False}
    mirrored = {f"{CALLOUT}.{name}": True for name in MIRROR_FIELDS}
    integration = project.read("Caserelay_Integration.permissionset")

    assert (project.grants("Closer"), project.rights("Closer")) == (stamps, {"EnableNotifications"})
    assert project.grants("Key_Reader") == {"Case.Secret_Key__c": False}
    assert project.grants("Integration") == {
        **stamps,
        **mirrored,
        "Case.ClosedDate": False,
        "Case.Secret_Key__c": True,
        f"Case.{RECEIPT}": True,
    }
    assert project.rights("Integration") == {"ViewAllUsers"}
    assert integration.xpath("objectPermissions[modifyAllRecords='true']/object/text()") == [CALLOUT, "Case"]
    assert integration.xpath("objectPermissions[allowDelete='true']/object/text()") == [CALLOUT, "Case"]
    assert integration.xpath("objectPermissions[allowCreate='true']/object/text()") == [CALLOUT]


def test_an_operator_can_reach_and_tick_resend(project):
    operator, layout = project.read("Caserelay_Operator.permissionset"), project.read("*.layout")
    editable = {name.split(".")[1] for name, edit in project.grants("Operator").items() if edit}

    assert editable == set(layout.xpath("//layoutItems[behavior='Edit']/field/text()"))
    assert editable == {"Resend__c", "Agent_Id__c"}
    assert operator.xpath("tabSettings[visibility='Visible']/tab/text()") == [CALLOUT]
    assert operator.xpath("objectPermissions[allowEdit='true']/object/text()") == [CALLOUT]
    assert set(layout.xpath("//field/text()")) == {"Name", *MIRROR_FIELDS}
    assert set(project.read("*.listView").xpath("columns/text()")) <= {"NAME", *MIRROR_FIELDS}


def test_the_message_carries_what_a_lookup_would_read(project):
    read = {*cases.STANDARD_FIELDS, CLOSED_AT, CLOSED_BY, RECEIPT} - {"SystemModstamp"}

    assert project.message("fields") == sorted({*read, "OwnerId"})


def test_settings_and_options_are_filled_in(generate):
    project = generate(
        *("--url", "https://relay.example.com:8443/a&b/", "--case-merge"),
        salesforce_username="o'brien&<co>@example.com",
        salesforce_api_version="v64",
        salesforce_key_field="Workforce_Key__c",
        agent_field="Handler__c",
    )
    endpoint = urlsplit(project.message("endpointUrl")[0])

    assert (project.code, project.err) == (0, "")
    assert endpoint[:3] == ("https", "relay.example.com:8443", "/a&b/salesforce/outbound")
    assert parse_qs(endpoint.query) == {"token": [TOKEN]}
    assert project.message("integrationUser") == ["o'brien&<co>@example.com"]
    assert {"Handler__c", "MasterRecordId"} <= set(project.message("fields"))
    assert set(project.fields("Case")) == {"Workforce_Key__c", CLOSED_AT, CLOSED_BY, RECEIPT}
    assert project.grants("Integration").items() >= {
        ("Case.Workforce_Key__c", True),
        ("Case.Handler__c", False),
    }
    assert project.message("apiVersion") == [project.read("*.flow").findtext("apiVersion")] == ["64.0"]
    assert json.loads((project.folder / "sfdx-project.json").read_text())["sourceApiVersion"] == "64.0"


@pytest.mark.parametrize("agent_field", ["ownerid", "caserelay_closed_by__C", "CreatedById"])
def test_no_field_is_named_twice_and_no_system_field_is_granted(generate, agent_field):
    project = generate(*GIVEN, agent_field=agent_field)

    assert [name.lower() for name in project.message("fields")].count(agent_field.lower()) == 1
    assert f"Case.{agent_field}" not in project.grants("Integration")


@pytest.mark.parametrize(
    ("setting", "prefix", "closed_cases"),
    [
        ({}, "Caserelay_", "Caserelay_Closed_Cases"),
        ({"salesforce_prefix": "Wfm_"}, "Wfm_", "Wfm_Closed_Cases"),
        ({"salesforce_prefix": "none"}, "", "Caserelay_Closed_Cases"),
    ],
)
def test_every_name_that_an_org_may_have_already_takes_the_prefix(generate, setting, prefix, closed_cases):
    project = generate(*GIVEN, **setting)
    paths = list(project.folder.rglob("*.xml"))
    text = "".join(f"{path.relative_to(project.folder)} {path.read_text()}" for path in paths)
    callout = f"{prefix}Callout__c"

    assert set(re.findall(r"(\w*)(?:Callout|Closed_At|Closed_By|Sent_For)__c", text)) == {prefix}
    assert set(re.findall(r"<relationshipName>(\w+)", text)) == {f"{prefix}Callouts", closed_cases}
    assert {path.name.removesuffix("-meta.xml") for path in paths} >= {
        f"{callout}.object",
        f"{callout}.tab",
        f"{callout}-Callout Layout.layout",
        "Caserelay_Case_Closed.flow",
        "Secret_Key__c.field",
    }
    assert project.read("*.object").findtext("pluralLabel") == f"{prefix}Callouts".replace("_", " ")


@pytest.mark.parametrize(
    ("condition", "granted"),
    [
        ("RecordType.DeveloperName = 'Support' AND Status != 'Origin'", set()),
        ("origin = 'Web' AND (Tier__c > 1 OR Case.tier__c = null)", {"Origin", "Tier__c"}),
        (r"Subject != 'it\'s (Not__c'", {"Subject"}),
        ("Team__r.Region__c = 'EU' AND Account.Type = 'Customer'", {"Team__c", "AccountId"}),
        ("Id IN (SELECT Case__c FROM Visit__c WHERE (Paid__c = true)) AND Type = 'a'", {"Type"}),
        (f"{RECEIPT} = null AND ClosedDate != null", set()),
    ],
)
def test_the_case_fields_in_the_filter_are_granted(generate, condition, granted):
    org = {"salesforce_url": "http://127.0.0.1", "salesforce_client_id": "a", "salesforce_client_secret": "b"}
    project = generate(*GIVEN, case_filter=condition, **org)
    read_only = {
        name.removeprefix("Case.") for name, edit in project.grants("Integration").items() if not edit
    }

    assert read_only == {"ClosedDate", CLOSED_AT, CLOSED_BY, *granted}
    assert "nothing of other objects" in project.out


def test_the_case_fields_in_the_request_are_granted(generate):
    org = {"salesforce_url": "http://127.0.0.1", "salesforce_client_id": "a", "salesforce_client_secret": "b"}
    fields = '{"id": "Id", "agent": "Agent.Badge__c", "tier": "Tier__c", "via": "Origin", "at": "ClosedAt"}'
    grants = generate(*GIVEN, workforce_fields=fields, **org).grants("Integration")
    read_only = {name.removeprefix("Case.") for name, edit in grants.items() if not edit}

    assert read_only == {"ClosedDate", CLOSED_AT, CLOSED_BY, "Tier__c", "Origin"}


def test_it_needs_no_database_and_creates_none(project, tmp_path):
    assert (project.code, list(tmp_path.iterdir())) == (0, [project.folder])


def test_an_existing_key_field_is_granted_but_not_defined(generate):
    project = generate(*GIVEN, "--existing-key-field", salesforce_key_field="wfm__Key__c")

    assert set(project.fields("Case")) == {CLOSED_AT, CLOSED_BY, RECEIPT}
    assert project.grants("Integration")["Case.wfm__Key__c"]


def test_a_pasted_route_is_not_doubled(generate):
    project = generate("--url", "https://relay.example.com/salesforce/outbound", *GIVEN[2:])
    assert urlsplit(project.message("endpointUrl")[0]).path == "/salesforce/outbound"


def test_it_rewrites_its_own_project_and_keeps_what_the_team_added(generate):
    folder = generate(*GIVEN).folder
    theirs = folder / "force-app/main/default/classes/Theirs.cls-meta.xml"
    theirs.parent.mkdir()
    theirs.write_text("theirs")
    (folder / ".gitignore").write_text("notes/\n")

    again = generate(*GIVEN, salesforce_prefix="Acme_", ingest_token="the-next-ingest-token")
    assert (again.code, theirs.read_text()) == (0, "theirs")
    assert again.message("endpointUrl")[0].endswith("=the-next-ingest-token")
    assert {name.partition("_")[0] for name in again.fields("Case")} == {"Acme", "Secret"}
    assert {"notes/", "/.caserelay/"} <= set((folder / ".gitignore").read_text().splitlines())


def test_what_git_would_commit_has_no_token_and_no_org_id(generate):
    folder = generate(*GIVEN, ingest_token="plain-ingest-token").folder
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    names = subprocess.check_output(
        ["git", "ls-files", "--others", "--exclude-standard"], cwd=folder, text=True
    )
    committed = "".join((folder / name).read_text() for name in names.splitlines())
    assert "<outboundMessages>" in committed
    assert not re.search(f"plain-ingest-token|{ORG_ID[2:15]}|relay@example|relay.example", committed)


def test_salesforces_own_library_fills_in_the_values_as_it_deploys(generate, tmp_path):
    checks.require(checks.HERE / "deploy")
    folder = generate("--url", "https://relay.example.com/a&b", *GIVEN[2:]).folder
    command = ["node", checks.HERE / "deploy/convert.js", tmp_path / "sent"]
    subprocess.run(command, cwd=folder, check=True, timeout=120, env=os.environ | {"HOME": str(tmp_path)})

    workflow = etree.parse(tmp_path / "sent/workflows/Case.workflow")
    endpoint = urlsplit(workflow.findtext(".//{*}endpointUrl"))
    assert (endpoint.path, parse_qs(endpoint.query)) == ("/a&b/salesforce/outbound", {"token": [TOKEN]})
    assert workflow.findtext(".//{*}integrationUser") == "relay@example.com"
    flow = etree.parse(tmp_path / "sent/flows/Caserelay_Case_Closed.flow")
    assert any(
        text.endswith(f'= "{ORG_ID[2:15]}"') for text in flow.xpath("//*[local-name()='expression']/text()")
    )


@pytest.mark.parametrize("token", ["", TOKEN])
def test_for_reconcile_only_it_is_ready_and_has_no_message(generate, schema, token):
    project = generate(reconcile_only="true", ingest_token=token)
    flow = project.read("Caserelay_Case_Closed.flow")

    assert (project.code, project.err, "sf project deploy" in project.out) == (0, "", True)
    for path in project.folder.rglob("*.xml"):
        schema.assertValid(etree.fromstring(path.read_bytes()))
        assert not re.search(r"outboundMessage|EnableNotifications|\.invalid|>Send", path.read_text()), path
    assert walk(flow)[-1] == "Stamp"
    assert walk(flow, failing={"Stamp", "Record_Stamp_Fault"})[-1] == "Leave_To_Reconcile"


def test_the_token_is_in_one_private_file_and_is_never_printed(generate):
    token = "plain-ingest-token"
    project = generate(*GIVEN, ingest_token=token)
    holders = [path for path in project.folder.rglob("*") if path.is_file() and token in path.read_text()]

    assert holders == [project.folder / TOKEN_FILE]
    assert stat.S_IMODE(holders[0].stat().st_mode) == 0o600
    assert TOKEN_FILE in project.out
    assert token not in project.out + project.err


@pytest.mark.parametrize(
    ("options", "settings", "cause"),
    [
        (("--url", "http://relay.example.com"), {}, "plain http"),
        (("--url", "relay.example.com"), {}, "must be an https address"),
        (("--url", "https://relay.example.com/?token=pasted-secret"), {}, "no login, query or fragment"),
        (("--url", "https://relay.example.com:444"), {}, "port 443"),
        ((), {}, "needs --url and --integration-user"),
        (GIVEN[:2], {}, "needs --integration-user"),
        (GIVEN, {"ingest_token": "t" * 204}, "256 characters"),
        (("--integration-user", "Relay User"), {}, "Salesforce username"),
        (("--integration-user", "relay\x01@example.com"), {}, "Salesforce username"),
        (GIVEN, {"salesforce_key_field": "Secret_Key"}, "--existing-key-field"),
        (GIVEN, {"salesforce_key_field": "caserelay_closed_by__c"}, "a field of its own"),
        (GIVEN, {"salesforce_key_field": RECEIPT}, "a field of its own"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(generate, options, settings, cause):
    project = generate(*options, **settings)

    assert project.code == 2
    assert cause in project.err
    assert "pasted-secret" not in project.err
    assert not project.folder.exists()


def test_a_folder_that_holds_anything_is_left_alone(generate, tmp_path):
    own = tmp_path / "project" / "sfdx-project.json"
    own.parent.mkdir()
    own.write_text("theirs")

    refused = generate(*GIVEN)

    assert (refused.code, own.read_text(), list(own.parent.iterdir())) == (1, "theirs", [own])
    assert "neither empty nor a project that caserelay wrote" in refused.err
    own.unlink()
    assert generate(*GIVEN).code == 0
