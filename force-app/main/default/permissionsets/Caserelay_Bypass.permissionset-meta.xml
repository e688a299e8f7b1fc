<?xml version="1.0" encoding="UTF-8"?>
<PermissionSet xmlns="http://soap.sforce.com/2006/04/metadata">
    <customPermissions>
        <enabled>true</enabled>
        <name>Caserelay_Bypass</name>
    </customPermissions>
    <description>For a user who loads data: skips the Flow, with its second save and its message. Reconcile still finds and sends these closures, unless the user is in IGNORED_AGENTS.</description>
    <label>Caserelay Bypass</label>
</PermissionSet>
