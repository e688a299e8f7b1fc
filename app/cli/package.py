"""The command that writes the Salesforce side: salesforce-package."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from app.salesforce.setup import package
from app.settings import Settings

# Nothing under .invalid resolves, so a project that is deployed unfinished sends its token nowhere.
NO_URL, NO_USER = "https://replace-me.invalid", "integration-user@replace-me.invalid"


def salesforce_package(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    url: Annotated[str | None, typer.Option(help="The service's public https address.")] = None,
    integration_user: Annotated[
        str | None,
        typer.Option(
            help="The username that messages are sent as. By default, CASERELAY_SALESFORCE_USERNAME."
        ),
    ] = None,
    existing_key_field: Annotated[
        bool, typer.Option("--existing-key-field", help="Leave out the secret key field: the org has it.")
    ] = False,
    case_merge: Annotated[
        bool, typer.Option("--case-merge", help="Also send MasterRecordId, for an org that merges Cases.")
    ] = False,
) -> None:
    """Write the Salesforce project, filled in from the settings. Deploys nothing."""
    settings = Settings.load()
    user = integration_user or settings.salesforce_username
    files = package.render(
        settings, url or NO_URL, user or NO_USER, existing_key_field=existing_key_field, case_merge=case_merge
    )
    package.write(folder, files)
    print(f"Wrote {len(files)} files to {folder}, for the org {settings.salesforce_org_id}.")
    print(f"CASERELAY_SALESFORCE_PREFIX is {settings.salesforce_prefix or 'none'}.")
    if settings.reconcile_only:
        print("CASERELAY_RECONCILE_ONLY is set, so it has no outbound message, address or token.")
    else:
        print(f"{package.TOKEN_FILE} holds the ingest token.")
        print("Only its owner can read it; keep it out of version control.")
    if settings.case_filter:
        print(
            "Caserelay_Integration grants the Case fields in CASERELAY_CASE_FILTER, but nothing of other "
            "objects."
        )
    missing = [option for option, given in (("--url", url), ("--integration-user", user)) if not given]
    if missing and not settings.reconcile_only:
        print(
            "It is not ready to deploy, as it has placeholders under .invalid. "
            f"Write it to a new folder with {' and '.join(missing)}, or set CASERELAY_RECONCILE_ONLY.",
            file=sys.stderr,
        )
    else:
        print(f"Deploy it from that folder: sf project deploy start --source-dir {package.SOURCE}")
        print("The Flow is deployed as a draft. Activate it in Setup once the service is running.")
