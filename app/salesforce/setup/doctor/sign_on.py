"""Checks the OpenID provider. Only a person's sign-on can try the client's id and secret."""

from collections.abc import Iterator

from app.auth import oidc
from app.salesforce.setup.doctor.context import Context
from app.salesforce.setup.findings import Finding, fault, ok
from app.settings import PREFIX


def issuer(context: Context) -> Iterator[Finding]:
    settings = context.settings
    if not settings.oidc_issuer:
        return
    try:
        oidc.check(settings)
    except oidc.SignOnRefused as error:
        fix = (
            f'Check that {PREFIX}OIDC_ISSUER is the "issuer" in the provider\'s '
            "/.well-known/openid-configuration, and that this host may reach it."
        )
        yield fault("sign-on", str(error), fix)
        return
    redirect_uri = f"{settings.public_url or ''}{oidc.CALLBACK_PATH}"
    yield ok("sign-on", f"the issuer answers; sign on to try the secret and the redirect URI {redirect_uri}")
