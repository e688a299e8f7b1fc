<?xml version="1.0" encoding="UTF-8"?>
<CustomField xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>{{ names.receipt }}</fullName>
    <description>The time of the closure that the secret key is for. caserelay writes it with the key, and does not send that closure again.</description>
    <label>{{ label_prefix }}Sent For</label>
    <type>DateTime</type>
</CustomField>
