<?xml version="1.0" encoding="UTF-8"?>
<CustomField xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>Case__c</fullName>
    <deleteConstraint>SetNull</deleteConstraint>
    <label>Case</label>
    <referenceTo>Case</referenceTo>
    <relationshipLabel>{{ label_prefix }}Callouts</relationshipLabel>
    <relationshipName>{{ names.prefix }}Callouts</relationshipName>
    <type>Lookup</type>
</CustomField>
