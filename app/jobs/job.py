"""The four kinds of link. Each is a plain class for users to fill in; `steps` runs them."""

from abc import abstractmethod
from collections.abc import Callable
from datetime import UTC, datetime
from functools import wraps
from typing import Annotated, Any, ClassVar

from cronsim import CronSim, CronSimError
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, TypeAdapter

from app.jobs.chain import Chain, Chainable, Link, Transaction
from app.jobs.context import Context
from app.jobs.schedules import next_time

# Every job class that this process has imported, by the name under which it is stored.
JOBS: dict[str, type["Job"]] = {}

_SECONDS = TypeAdapter(list[Annotated[float, Field(ge=0, le=1e9)]])


class Job(BaseModel):
    """Typed fields are the job's stored arguments. Any method may be `def` or `async def`."""

    model_config = ConfigDict(extra="forbid")

    # The stored name; module and class name by default. Set it to move a class while its jobs wait.
    job_name: ClassVar[str]
    kind: ClassVar[str]
    # Seconds that one step may take: an execute, a chunk, a start or a finish.
    timeout: ClassVar[float] = 600
    # Seconds before each retry of a step. When they are used up, the link fails and stops its chain.
    retry_delays: ClassVar[tuple[float, ...]] = (1, 3, 10)

    _chain: Chain | None = PrivateAttr(None)

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "job_name" not in vars(cls):
            cls.job_name = f"{cls.__module__}.{cls.__qualname__}"
        owner = next((base for base in cls.__mro__ if "execute" in vars(base)), Job)
        if owner is cls or not issubclass(owner, Job):
            cls.execute = _or_start(vars(owner)["execute"])  # type: ignore[attr-defined]
        _check_seconds(cls)
        if cls.__module__ != __name__:
            JOBS[cls.job_name] = cls

    def then(self, following: Chainable) -> Chain:
        return self._head().then(following)

    def set_shared(self, name: str, value: Any) -> Chain:
        return self._head().set_shared(name, value)

    def execute_deferred(self, tx: Transaction) -> None:
        self.as_chain().execute_deferred(tx)

    def as_chain(self) -> Chain:
        """The chain that starts with this job: itself, and whatever `then` has put after it."""
        # Once that chain has been executed, the job may start another.
        if self._chain is not None and not self._chain.executed:
            return self._chain
        self.check()
        return Link(self.job_name, self.kind, self._stored_arguments()).as_chain()

    def check(self) -> None:
        """Raise if this job could never run. Called when it is put in a chain."""

    def _head(self) -> Chain:
        self._chain = self.as_chain()
        return self._chain

    def _stored_arguments(self) -> str:
        name = type(self).__name__
        try:
            stored = self.model_dump_json(by_alias=True, warnings=False)
            restored = dict(self.model_validate_json(stored))
        except ValueError as error:
            raise TypeError(f"the arguments of {name} cannot be stored: {error}") from None
        if changed := [field for field, value in self if restored[field] != value]:
            raise TypeError(f"{name}.{changed[0]} cannot be stored: it would come back from JSON changed")
        return stored


def _check_seconds(job: type[Job]) -> None:
    """Fail when the plugin is imported, rather than when its job first fails."""
    try:
        # An attribute with a type annotation is a pydantic field, not a class attribute, hence the defaults.
        timings = [getattr(job, "timeout", 0), getattr(job, "put_off", 0), *getattr(job, "retry_delays", ())]
        _SECONDS.validate_python(timings, strict=True)
    except (TypeError, ValueError):
        raise TypeError(
            f"{job.__name__}: timeout and put_off must be seconds, and retry_delays a tuple of seconds"
        ) from None


def _or_start(execute: Callable[..., Any]) -> Callable[..., Any]:
    """`job.execute(tx)` must start a chain of one, as `chain.execute(tx)` does, and not run the job here."""

    @wraps(execute)
    def dispatch(self: Job, *arguments: Any, **named: Any) -> Any:
        if arguments and isinstance(arguments[0], Transaction):
            return self.as_chain().execute(arguments[0])
        return execute(self, *arguments, **named)

    return dispatch


class Queueable(Job):
    """Runs once."""

    kind = "queueable"

    @abstractmethod
    def execute(self, ctx: Context) -> Any: ...


class Schedulable(Job):
    """Runs once, at its next time after the chain reaches it."""

    kind = "schedulable"
    cron: ClassVar[str] = ""  # in TIMEZONE

    def next_run(self, now: datetime) -> Any:
        """An aware datetime. `now` is in TIMEZONE."""
        return next_time(self.cron, now, now.tzinfo or UTC).astimezone(now.tzinfo)

    @abstractmethod
    def execute(self, ctx: Context) -> Any: ...

    def check(self) -> None:
        if type(self).next_run is Schedulable.next_run:
            try:
                CronSim(self.cron, datetime.min)  # noqa: DTZ901
            except CronSimError as error:
                raise ValueError(f"{type(self).__name__} needs a valid cron, or next_run: {error}") from None


class Batch(Job):
    """`start` yields items, `execute` takes them `batch_size` at a time, and `finish` runs last."""

    kind = "batch"
    batch_size: ClassVar[int] = 200

    @abstractmethod
    def start(self, ctx: Context) -> Any:
        """Return or yield JSON values."""

    @abstractmethod
    def execute(self, ctx: Context, scope: list[Any]) -> Any: ...

    def finish(self, ctx: Context) -> Any:
        return None

    def check(self) -> None:
        if self.batch_size < 1:
            raise ValueError(f"{type(self).__name__}.batch_size must be at least 1")


class Ouroboros(Job):
    """Walks a data set by key, one chunk a job, until a chunk comes back empty."""

    kind = "ouroboros"
    chunk_size: ClassVar[int] = 200
    # Seconds until `safe_to_reenqueue` is asked again.
    put_off: ClassVar[float] = 1

    @abstractmethod
    def fetch(self, ctx: Context, after: Any, limit: int) -> Any:
        """Up to `limit` records whose key is above `after` (None at first), in key order."""

    @abstractmethod
    def key(self, record: Any) -> Any:
        """Text, a number, or a tuple of them."""

    @abstractmethod
    def execute(self, ctx: Context, chunk: list[Any]) -> Any: ...

    def safe_to_reenqueue(self, ctx: Context) -> Any:
        """False puts the next chunk off."""
        return True

    def check(self) -> None:
        if self.chunk_size < 1:
            raise ValueError(f"{type(self).__name__}.chunk_size must be at least 1")
