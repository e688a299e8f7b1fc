"""The command that writes the Salesforce side: salesforce-package."""

from pathlib import Path
from typing import Annotated

import typer

from app.salesforce.setup import package
from app.settings import Settings


def salesforce_package(
    folder: Annotated[
        Path,
        typer.Argument(metavar="DIR", help="A new or empty folder, or one that this command wrote before."),
    ],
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
    files = package.render(settings, url, user, existing_key_field=existing_key_field, case_merge=case_merge)
    package.write(folder, files)
    print(f"Wrote {len(files)} files to {folder}, for the org {settings.salesforce_org_id}.")
    print(f"CASERELAY_SALESFORCE_PREFIX is {settings.salesforce_prefix or 'none'}.")
    if settings.reconcile_only:
        print("CASERELAY_RECONCILE_ONLY is set, so it has no outbound message, address or token.")
    else:
        print(f"Only {package.TOKEN_FILE} holds the ingest token.")
    print(
        f"You can commit the project. Its .gitignore leaves out {package.PRIVATE}/, which has this org's "
        "values."
    )
    if settings.case_filter:
        print(
            "Caserelay_Integration grants the Case fields in CASERELAY_CASE_FILTER, but nothing of other "
            "objects."
        )
    print(f"Deploy it from that folder: sf project deploy start --source-dir {package.SOURCE}")
    print("The Flow is deployed as a draft. Activate it in Setup once caserelay is running.")
