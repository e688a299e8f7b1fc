"""The names of what caserelay adds to an org. Each starts with SALESFORCE_PREFIX."""

from dataclasses import dataclass


@dataclass(frozen=True)
class OrgNames:
    prefix: str

    @property
    def closed_at(self) -> str:
        return f"{self.prefix}Closed_At__c"

    @property
    def closed_by(self) -> str:
        return f"{self.prefix}Closed_By__c"

    @property
    def receipt(self) -> str:
        """The time of the closure that the Case's key is for."""
        return f"{self.prefix}Sent_For__c"

    @property
    def callout_object(self) -> str:
        return f"{self.prefix}Callout__c"
