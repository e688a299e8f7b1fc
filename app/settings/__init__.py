"""The settings and their checks. `environment` finds their text, and docs/settings.md describes each."""

import csv
import json
import re
from base64 import b64encode
from datetime import timedelta
from difflib import get_close_matches
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from urllib.parse import parse_qsl, unquote, urlsplit
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FilePath,
    HttpUrl,
    PrivateAttr,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from app.core import principals
from app.core.errors import RelayError
from app.core.fields import DEFAULT_FIELDS, needs_org, parse_source
from app.core.ids import OrgId, UserId
from app.core.org_names import OrgNames
from app.core.sealing import Sealer
from app.core.typed_times import Time, parse_zone
from app.core.urls import parse_base_url, require_encrypted
from app.settings import environment, success
from app.settings.environment import PREFIX as PREFIX

T = TypeVar("T")

# What `none` gives for the settings that may be empty, but are not by default.
_CLEARED = {"ignored_statuses": (), "salesforce_prefix": "", "workforce_key_field": None}
# An item of these lists may have a comma in it.
_LISTS_OF_TEXT = ("closed_statuses", "ignored_statuses")
# Salesforce may have others, so these only catch misspellings.
_USER_TYPES = (
    "any",
    "Standard",
    "PowerPartner",
    "PowerCustomerSuccess",
    "CustomerSuccess",
    "CspLitePortal",
    "CsnOnly",
    "SelfService",
    "Guest",
    "AutomatedProcess",
    "Agentforce",
    "Integration",
)


def _split(value: object) -> object:
    """A list may be typed with quoted items, and in brackets."""
    if not isinstance(value, str):
        return value
    rows = csv.reader(re.sub(r"(?s)^\[(.*)\]$", r"\1", value.strip()).splitlines(), skipinitialspace=True)
    return [re.sub(r"^'(.*)'$", r"\1", item.strip()) for row in rows for item in row if item.strip()]


def _token(token: SecretStr) -> SecretStr:
    if len(token.get_secret_value()) < 16:
        raise ValueError("each needs 16 characters or more")
    return token


def _user_type(typed: str) -> str:
    known = {name.lower(): name for name in _USER_TYPES}
    if typed.lower() in known:
        return known[typed.lower()]
    if meant := get_close_matches(typed.lower(), known, n=1, cutoff=0.7):
        raise ValueError(f"{typed} is not a user type; did you mean {known[meant[0]]}?")
    return typed


def _scopes(typed: tuple[str, ...]) -> tuple[str, ...]:
    """Providers write scopes with spaces between them. Without `openid` there is no ID token."""
    return tuple(dict.fromkeys(["openid", *" ".join(typed).split()])) if typed else ()


def _condition(soql: str) -> str:
    """It is put beside our own conditions, so its quotes and parentheses must not reach into them."""
    soql = re.sub(r"(?i)^where\s+", "", soql)
    outside_text = re.sub(r"'(?:[^'\\]|\\.)*'", "", soql)
    depths = list(accumulate({"(": 1, ")": -1}.get(character, 0) for character in f" {outside_text}"))
    if "'" in outside_text or min(depths) < 0 or depths[-1] != 0:
        raise ValueError("its quotes or parentheses do not match")
    if re.search(r'["\u2018\u2019\u201c\u201d]', outside_text):
        raise ValueError("SOQL takes text in plain single quotes, as in Origin = 'Web'")
    return soql


Listed = Annotated[tuple[T, ...], BeforeValidator(_split)]
Tokens = Listed[Annotated[SecretStr, AfterValidator(_token)]]
Seconds = Annotated[float, Field(gt=0, le=10 * 365 * 86400)]
FieldName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]
FormName = Annotated[str, Field(pattern=r"^[^\x00-\x1f]+$", max_length=200)]
BaseUrl = Annotated[str, AfterValidator(parse_base_url)]
Principals = Listed[Annotated[str, AfterValidator(principals.parse)]]
AnyCase = BeforeValidator(lambda value: str(value).strip().lower())


class StorageSettings(BaseModel):
    """All that `migrate` needs."""

    model_config = ConfigDict(
        frozen=True, hide_input_in_errors=True, str_strip_whitespace=True, validate_default=True
    )
    _plugin_variables: dict[str, str] = PrivateAttr({})
    _database_url_file: Path | None = None

    database_url: str = Field("sqlite:///caserelay.db", repr=False)
    salesforce_org_id: OrgId | None = None
    workforce_encoding: Annotated[Literal["multipart", "urlencoded", "json"], AnyCase] = "multipart"
    agent_field: FieldName | None = None

    @field_validator("database_url")
    @classmethod
    def _known_database(cls, url: str) -> str:
        if not re.match(r"sqlite:///(?!:memory:).|postgres(ql)?(\+\w+)?://", url):
            raise ValueError("must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE")
        return url

    @classmethod
    def load(cls, _env_file: str | None = ".env", **overrides: Any) -> Self:
        variables = environment.read(_env_file, _LISTS_OF_TEXT)
        variables.refuse_unknown(Settings.model_fields)
        texts = {name: variables.text_of(name) for name in cls.model_fields if name not in overrides}
        try:
            settings = cls.model_validate({name: text for name, text in texts.items() if text} | overrides)
        except ValidationError as error:
            raise RelayError(_one_line(error)) from None
        settings._plugin_variables = variables.for_plugins()
        settings._database_url_file = (
            None if "database_url" in overrides else variables.file_of("database_url")
        )
        return settings

    @property
    def database_url_file(self) -> Path | None:
        return self._database_url_file

    @property
    def plugin_variables(self) -> dict[str, str]:
        """`CASERELAY_PLUGIN_*`, also from `.env`. The plugin process has them in its environment."""
        return self._plugin_variables


class Settings(StorageSettings):
    ingest_token: Tokens = ()
    operator_token: Tokens = Field(min_length=1)
    salesforce_org_id: OrgId

    workforce_url: HttpUrl = Field(repr=False)
    workforce_headers: dict[str, str] = Field({}, repr=False)
    workforce_fields: dict[FormName, Annotated[str, AfterValidator(parse_source)]] = Field(
        DEFAULT_FIELDS, min_length=1, max_length=100
    )
    workforce_key_field: Annotated[str, Field(pattern=r"^[^.\s]+(\.[^.\s]+)*$")] | None = "secretKey"
    workforce_success: Annotated[str, AfterValidator(success.parse)] = "body"
    workforce_token_url: HttpUrl | None = Field(None, repr=False)
    workforce_client_id: str | None = Field(None, repr=False)
    workforce_client_secret: SecretStr | None = None
    workforce_scope: str | None = None
    workforce_token_fields: dict[FormName, str] = Field({}, repr=False)
    workforce_cert_file: FilePath | None = None
    workforce_private_key_file: FilePath | None = None
    workforce_timeout: Seconds = 30
    workforce_rate_limit: float | None = Field(None, ge=0.001, le=1e6)

    max_running_jobs: int = Field(50, ge=1, le=1000)
    retry_delays: Listed[Annotated[float, Field(ge=0, le=365 * 86400)]] = Field(
        (5, 30, 120, 600, 1800), min_length=1
    )
    delivery_deadline: Seconds = 86400
    give_up_after: Seconds = 259200
    sweep_interval: Seconds = 2
    lease_seconds: Seconds = 15

    closed_statuses: Listed[str] = ("Closed",)
    ignored_statuses: Listed[str] = ("Merged",)
    ignored_agents: Listed[UserId] = ()
    agent_user_types: Listed[Annotated[FieldName, AfterValidator(_user_type)]] = Field(
        ("Standard",), min_length=1
    )
    case_filter: Annotated[str, Field(max_length=4000), AfterValidator(_condition)] | None = None
    repeat_window: Seconds | None = None
    hold_above: int | None = Field(None, ge=1, le=10**9)
    start_at: Time | None = None

    salesforce_url: HttpUrl | None = None
    salesforce_client_id: str | None = Field(None, repr=False)
    salesforce_client_secret: SecretStr | None = None
    salesforce_username: str | None = None
    salesforce_private_key_file: FilePath | None = None
    salesforce_api_version: str = "66.0"
    salesforce_key_field: FieldName = "Secret_Key__c"
    salesforce_prefix: str = Field("Caserelay_", pattern=r"^([A-Za-z](_?[A-Za-z0-9])*_?)?$", max_length=25)
    salesforce_timeout: Seconds = 30
    writeback_interval: Seconds = 30
    reconcile_interval: Seconds = 300
    reconcile_only: bool = False
    callout_mirror: Annotated[Literal["failures", "all", "off"], AnyCase] = "failures"

    public_url: BaseUrl | None = None
    oidc_issuer: Annotated[BaseUrl, AfterValidator(require_encrypted)] | None = None
    oidc_client_id: str | None = Field(None, repr=False)
    oidc_client_secret: SecretStr | None = None
    oidc_operators: Principals = ()
    oidc_viewers: Principals = ()
    oidc_scopes: Annotated[Listed[str], AfterValidator(_scopes)] = ()
    oidc_groups_claim: str = "groups"

    timezone: Annotated[ZoneInfo, BeforeValidator(parse_zone)] = ZoneInfo("UTC")
    storage_key: Tokens = ()
    retention_days: float = Field(90, gt=0, le=36500)
    alert_after: Seconds = 120
    alert_urls: Listed[SecretStr] = ()
    plugins: Listed[str] = ()
    max_plugin_memory: int = Field(1024, ge=128, le=2**20)
    log_level: Annotated[Literal["debug", "info", "warning", "error"], AnyCase] = "info"

    @field_validator("workforce_headers", "workforce_fields", "workforce_token_fields", mode="before")
    @classmethod
    def _from_json(cls, value: object) -> object:
        try:
            return json.loads(value) if isinstance(value, str) else value
        except ValueError:
            raise ValueError('must be a JSON object, such as {"name": "value"}') from None

    # Defined after the other "before" validators, so that it runs first.
    @field_validator("*", mode="before")
    @classmethod
    def _none_clears(cls, value: object, info: ValidationInfo) -> object:
        if not isinstance(value, str) or value.strip().lower() != "none":
            return value
        name = str(info.field_name)
        if empty := _CLEARED.get(name, cls.model_fields[name].default):
            raise ValueError("cannot be none. Give it a value, or leave it out")
        return empty

    @field_validator("start_at", mode="before")
    @classmethod
    def _fixed_date(cls, value: object) -> object:
        if isinstance(value, str) and re.match(r"(?i)\s*(today|yesterday)", value):
            raise ValueError("must be a date, or it would move at every start")
        return value

    @field_validator("workforce_headers")
    @classmethod
    def _sendable(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if not re.fullmatch(r"[\w.-]+", name, re.ASCII) or not (value.isascii() and value.isprintable()):
                raise ValueError("header names and values must be printable ASCII, on one line")
            if name.lower() in ("content-type", "content-length", "idempotency-key"):
                raise ValueError(f"{name} is set by caserelay")
        return headers

    @field_validator("workforce_token_fields")
    @classmethod
    def _not_our_fields(cls, fields: dict[str, str]) -> dict[str, str]:
        for name in fields:
            if name in ("grant_type", "client_id", "client_secret"):
                raise ValueError(f"{name} is set by caserelay")
        return fields

    @field_validator("salesforce_api_version")
    @classmethod
    def _version(cls, version: str) -> str:
        if not (match := re.fullmatch(r"[vV]?(\d{2,3})(\.0)?", version)):
            raise ValueError("must look like 66.0")
        return f"{match[1]}.0"

    @field_validator("salesforce_url", "workforce_token_url")
    @classmethod
    def _encrypted(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url:
            require_encrypted(str(url))
        return url

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not (self.ingest_token or self.reconcile_only):
            raise ValueError(f"{PREFIX}INGEST_TOKEN is required, unless {PREFIX}RECONCILE_ONLY is true")
        if set(self.ingest_token) & set(self.operator_token):
            raise ValueError(f"{PREFIX}OPERATOR_TOKEN must differ from every {PREFIX}INGEST_TOKEN")
        login = (self.workforce_token_url, self.workforce_client_id, self.workforce_client_secret)
        if (any(login) or self.workforce_scope or self.workforce_token_fields) and not all(login):
            raise ValueError(
                f"OAuth needs all of {PREFIX}WORKFORCE_TOKEN_URL, {PREFIX}WORKFORCE_CLIENT_ID "
                f"and {PREFIX}WORKFORCE_CLIENT_SECRET"
            )
        if self.workforce_private_key_file and not self.workforce_cert_file:
            raise ValueError(f"{PREFIX}WORKFORCE_PRIVATE_KEY_FILE needs {PREFIX}WORKFORCE_CERT_FILE")
        if needs_org(self.workforce_fields) and not self.salesforce_url:
            raise ValueError(f"{PREFIX}WORKFORCE_FIELDS needs {PREFIX}SALESFORCE_URL, to read those fields")
        if self.case_filter and not self.salesforce_url:
            raise ValueError(f"{PREFIX}CASE_FILTER needs {PREFIX}SALESFORCE_URL, since the org evaluates it")
        if self.salesforce_url and not self.salesforce_client_id:
            raise ValueError(f"{PREFIX}SALESFORCE_CLIENT_ID is required with {PREFIX}SALESFORCE_URL")
        if self.salesforce_url and not (self.salesforce_client_secret or self.uses_jwt):
            raise ValueError(
                f"{PREFIX}SALESFORCE_URL needs {PREFIX}SALESFORCE_CLIENT_SECRET, or "
                f"{PREFIX}SALESFORCE_USERNAME with {PREFIX}SALESFORCE_PRIVATE_KEY_FILE"
            )
        return self

    @model_validator(mode="after")
    def _whole_sign_on(self) -> Self:
        client = (self.oidc_issuer, self.oidc_client_id, self.oidc_client_secret)
        if any(client) and not all(client):
            raise ValueError(
                f"sign-on needs all of {PREFIX}OIDC_ISSUER, {PREFIX}OIDC_CLIENT_ID "
                f"and {PREFIX}OIDC_CLIENT_SECRET"
            )
        if self.oidc_issuer and not (self.oidc_operators or self.oidc_viewers):
            raise ValueError(
                f"sign-on needs {PREFIX}OIDC_OPERATORS or {PREFIX}OIDC_VIEWERS, or nobody gets in"
            )
        return self

    @property
    def public_path(self) -> str:
        """Empty, or like `/caserelay`."""
        return urlsplit(self.public_url or "").path

    @property
    def uses_jwt(self) -> bool:
        return bool(self.salesforce_username and self.salesforce_private_key_file)

    @property
    def org_names(self) -> OrgNames:
        return OrgNames(self.salesforce_prefix)

    @property
    def sealer(self) -> Sealer:
        return Sealer([key.get_secret_value() for key in self.storage_key])

    @property
    def deadline(self) -> timedelta:
        return timedelta(seconds=self.delivery_deadline)

    def secrets(self) -> set[str]:
        """Every configured value that must not appear in a log or a stored text."""
        client_secrets = (
            self.salesforce_client_secret,
            self.workforce_client_secret,
            self.oidc_client_secret,
        )
        hidden = (
            *self.ingest_token,
            *self.operator_token,
            *self.alert_urls,
            *self.storage_key,
            *client_secrets,
        )
        values = {secret.get_secret_value() for secret in hidden if secret}
        workforce = urlsplit(str(self.workforce_url))
        # Headers and query strings also carry harmless short values, which are left legible.
        carried = [*self.workforce_headers.values(), *(value for _, value in parse_qsl(workforce.query))]
        carried += [value.split()[-1] for value in carried if value.strip()]
        values |= {value for value in carried if len(value) >= 8}
        if workforce.password:
            login = f"{unquote(workforce.username or '')}:{unquote(workforce.password)}"
            values |= {workforce.password, unquote(workforce.password), b64encode(login.encode()).decode()}
        return values


def _one_line(error: ValidationError) -> str:
    problems: dict[str, str] = {}
    for problem in error.errors():
        name = f"{PREFIX}{str(problem['loc'][0]).upper()}" if problem["loc"] else ""
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "missing":
            problems.setdefault(name, f"{name} is required")
        else:
            problems.setdefault(name, f"{name}: {message}" if name else message)
    return "; ".join(problems.values())
