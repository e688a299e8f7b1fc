"""SOAP outbound messages."""

from lxml import etree

from app.core.cases import CaseChange, ChangeType, Source
from app.intake.records import snapshot
from app.intake.refusals import Refused, TooLarge, check_org

# Salesforce sends at most 100.
MAX_NOTIFICATIONS = 1000

_XSI_TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"


def read_outbound(body: bytes, org_id: str) -> list[CaseChange]:
    message = _parse(body).find("{*}Body/{*}notifications")
    if message is None:
        raise Refused("the XML is not an outbound message: it has no Body/notifications element")
    sender = message.findtext("{*}OrganizationId")
    if not sender:
        raise Refused("the outbound message has no OrganizationId")
    check_org(sender, org_id)
    notifications = message.findall("{*}Notification")
    if len(notifications) > MAX_NOTIFICATIONS:
        raise TooLarge(f"the message has more than {MAX_NOTIFICATIONS:,} notifications")
    return [_change(notification) for notification in notifications]


def _parse(body: bytes) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        envelope = etree.fromstring(body.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise Refused(f"the body is not well-formed XML, or has a DTD: {error.msg}") from None
    if envelope.getroottree().docinfo.internalDTD is not None:
        raise Refused("the XML has a DTD (DOCTYPE), which is not accepted")
    return envelope


def _change(notification: etree._Element) -> CaseChange:
    record = notification.find("{*}sObject")
    if record is None or len(record) == 0:
        # A record that was deleted while its notification waited.
        return CaseChange(Source.OUTBOUND, ChangeType.DELETE)
    fields = {}
    for field in record:
        value = (field.text or "").strip()
        if value:
            fields[field.tag.rpartition("}")[2].lower()] = value
    return snapshot(fields, Source.OUTBOUND, record.get(_XSI_TYPE, "").rpartition(":")[2])
