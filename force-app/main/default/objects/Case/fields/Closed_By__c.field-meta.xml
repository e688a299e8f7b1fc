<?xml version="1.0" encoding="UTF-8"?>
<CustomField xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>{{ names.closed_by }}</fullName>
    <deleteConstraint>SetNull</deleteConstraint>
    <description>The user who last closed the Case. Stamped by the Flow Caserelay Case Closed.</description>
    <label>{{ label_prefix }}Closed By</label>
    <referenceTo>User</referenceTo>
    {# Orgs that were set up with no prefix have this relationship under the default one. #}
    <relationshipName>{{ names.prefix or "Caserelay_" }}Closed_Cases</relationshipName>
    <type>Lookup</type>
</CustomField>
