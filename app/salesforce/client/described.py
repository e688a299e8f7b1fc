"""The parts of an object's description that we use. A right that the org does not mention counts as given."""

from collections.abc import Iterable
from functools import cached_property

from pydantic import BaseModel, Field


class Choice(BaseModel):
    value: str
    label: str | None = None


class DescribedField(BaseModel):
    name: str
    type: str = "string"
    createable: bool = True
    updateable: bool = True
    encrypted: bool = False
    choices: list[Choice] | None = Field(None, alias="picklistValues")


class Described(BaseModel):
    createable: bool = True
    updateable: bool = True
    deletable: bool = True
    fields: list[DescribedField]

    @cached_property
    def by_name(self) -> dict[str, DescribedField]:
        """In lower case."""
        return {field.name.lower(): field for field in self.fields}

    def field(self, name: str) -> DescribedField | None:
        return self.by_name.get(name.lower())

    def may_edit(self, name: str) -> bool:
        field = self.field(name)
        return field is not None and field.updateable


def distinct(fields: Iterable[str | None]) -> list[str]:
    """Salesforce ignores the case of a field's name, and refuses one that is named twice."""
    spellings: dict[str, str] = {}
    for name in filter(None, fields):
        spellings.setdefault(name.lower(), name)
    return sorted(spellings.values())
