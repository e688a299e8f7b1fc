<?xml version="1.0" encoding="UTF-8"?>
<CustomField xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>Resend__c</fullName>
    <defaultValue>false</defaultValue>
    <inlineHelpText>caserelay sends the callout again at its next reconcile, and clears this box. If it refuses, as for a delivered callout, Last Error says why.</inlineHelpText>
    <label>Resend</label>
    <type>Checkbox</type>
</CustomField>
