import csv
import stat
from importlib.metadata import version

from app.simulator import Reply
from tests.support.events import AGENT_B, case_id, closed
from tests.support.marks import on_sqlite
from tests.support.plugin import Misbehave
from tests.support.relay import Processes
from tests.support.waiting import until


def test_init_writes_a_private_file_once(caserelay, tmp_path):
    assert caserelay({}, "init").code == 0
    written = (tmp_path / ".env").read_text()
    assert stat.S_IMODE((tmp_path / ".env").stat().st_mode) == 0o600
    assert (caserelay({}, "init").code, (tmp_path / ".env").read_text()) == (1, written)
    assert caserelay({}, "serve").err == (
        "caserelay: CASERELAY_SALESFORCE_ORG_ID is required; CASERELAY_WORKFORCE_URL is required\n"
    )


def test_the_version_is_the_packages(caserelay):
    assert caserelay({}, "--version").out == f"caserelay {version('caserelay')}\n"


def test_doctor_finds_an_alert_url_that_would_stop_serve(relay, caserelay):
    ran = caserelay(relay.values | {"ALERT_URLS": "nowhere"}, "doctor")
    assert (ran.code, "CASERELAY_ALERT_URLS" in ran.out) == (1, True)


def test_a_command_in_the_wrong_folder_creates_no_database(caserelay, tmp_path):
    caserelay({}, "init", "--simulator")
    ran = caserelay({}, "pause")
    assert (ran.code, "caserelay migrate" in ran.err, list(tmp_path.glob("*.db"))) == (2, True, [])


def test_finding_a_failure_and_mending_it(relay, sim, caserelay):
    def run(*arguments):
        return caserelay(relay.values, *arguments)

    sim.workforce.script(Reply(400, {"success": False, "error": "[bold]\x1b[2Jno roster"}))
    relay.push(closed(7), closed(8, IsClosed=False))
    relay.wait_for("failed")
    status = run("status", "--check")
    assert (status.code, status.out.partition("\n")[0]) == (1, "1 callout failed.")
    assert "[bold] [2Jno roster" in run("callouts", "list", "--state", "Failed").out
    assert run("callouts", "show", "00000007", "--json").json()["attempts"][0]["status_code"] == 400
    assert "The Case is open" in run("callouts", "show", case_id(8)).err

    assert run("resend", 1, "--agent", AGENT_B).code == 0
    relay.wait_for("delivered")
    assert [run(*command).code for command in (["resend", 1], ["cancel", 9], ["resend"])] == [1, 1, 2]
    assert run("status", "--json").json()["health"] == "All is well: nothing is waiting."
    assert relay.api("audit")["items"][0]["actor"].startswith("cli")


def test_resending_the_cases_in_a_file(start_relay, caserelay, tmp_path):
    relay = start_relay(work=False)
    relay.push(*map(closed, (1001, 1002, 1003)))
    assert caserelay(relay.values, "cancel", "--state", "pending", "--yes").out == "3 matched, 3 changed.\n"
    assert "its number with the zeros" in caserelay(relay.values, "resend", "1001").err
    (tmp_path / "report.csv").write_text("Case Number\n1001\n00001003\n4040\n")
    ran = caserelay(relay.values, "resend", "--state", "cancelled", "--file", "report.csv", "-y")
    assert ran == (
        1,
        "2 matched, 2 changed.\n",
        "Read 3 Cases from column A ('Case Number').\nNo callout for 4040\n",
    )
    assert [callout["state"] for callout in relay.callouts()] == ["pending", "cancelled", "pending"]


def test_a_case_number_is_not_taken_for_another_callouts_id(start_relay, caserelay):
    relay = start_relay(work=False)
    relay.push(closed(1, CaseNumber="2"), closed(2))
    assert "also a Case number" in caserelay(relay.values, "cancel", 2).err
    assert relay.count("cancelled") == 0


def test_an_export_runs_no_formula(start_relay, caserelay):
    relay = start_relay(work=False)
    relay.push(closed(1, CaseNumber='=HYPERLINK("x","y")'), *map(closed, range(2, 2100)))
    rows = list(csv.DictReader(caserelay(relay.values, "callouts", "export").out.splitlines()))
    assert (len(rows), rows[-1]["case_number"]) == (2099, '\'=HYPERLINK("x","y")')


def test_named_tokens(relay, caserelay):
    token = caserelay(relay.values, "tokens", "create", "night-shift", "--role", "viewer").out.strip()
    headers = {"Authorization": f"Bearer {token}"}
    assert relay.get("/api/v1/stats", headers=headers).status_code == 200
    assert relay.post("/api/v1/pause", headers=headers).status_code == 403
    listed = caserelay(relay.values, "tokens", "list").out
    assert ("night-shift" in listed, token in listed) == (True, False)
    assert caserelay(relay.values, "tokens", "create", "night-shift").code == 1
    caserelay(relay.values, "tokens", "revoke", "night-shift")
    assert relay.get("/api/v1/stats", headers=headers).status_code == 401


def test_chains(start_relay, caserelay):
    relay = start_relay(plugins="tests.support.plugin")
    with relay.service.transaction() as tx:
        Misbehave(how="exit").set_shared("colour", "green").execute(tx)
    (chain,) = until(
        lambda: caserelay(relay.values, "chains", "list", "--state", "failed", "--json").json()["items"]
    )
    shown = caserelay(relay.values, "chains", "show", chain["id"]).out
    assert ("SystemExit" in shown, '"colour": "green"' in shown) == (True, True)
    assert [
        caserelay(relay.values, "chains", act, chain["id"]).code for act in ("retry", "cancel", "retry")
    ] == [0, 0, 1]


@on_sqlite
def test_a_backup_of_a_running_service_opens_paused(relay, caserelay, tmp_path):
    relay.push(closed(1))
    relay.wait_for("delivered")
    assert [caserelay(relay.values, "backup", "copy.db").code for _ in range(2)] == [0, 2]
    assert stat.S_IMODE((tmp_path / "copy.db").stat().st_mode) == 0o600
    copy = caserelay(relay.values | {"database_url": "sqlite:///copy.db"}, "status", "--json").json()
    assert (copy["paused"], copy["callouts"]["delivered"], relay.api("stats")["paused"]) == (True, 1, False)


def test_the_demo_ignores_real_settings_and_succeeds(tmp_path):
    with Processes(tmp_path, {"database_url": "sqlite:///real.db", "start_at": "2999-01-01"}) as processes:
        ran = processes.run("demo", "--cases", 60)
    assert (ran.returncode, "Every closed Case holds its key." in ran.stdout) == (0, True), ran.stderr
    for shown in ("Customer 01", "No request to the workforce API has succeeded", "All is well", "Agent 01"):
        assert shown in ran.stdout
    assert list(tmp_path.iterdir()) == []
