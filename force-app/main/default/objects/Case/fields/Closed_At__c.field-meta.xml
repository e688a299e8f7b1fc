<?xml version="1.0" encoding="UTF-8"?>
<CustomField xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>{{ names.closed_at }}</fullName>
    <description>A copy of ClosedDate that outlasts a reopen. Stamped by the Flow Caserelay Case Closed.</description>
    <label>{{ label_prefix }}Closed At</label>
    <type>DateTime</type>
</CustomField>
