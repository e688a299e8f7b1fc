<?xml version="1.0" encoding="UTF-8"?>
<CustomPermission xmlns="http://soap.sforce.com/2006/04/metadata">
    <description>The Flow Caserelay Case Closed neither stamps nor announces this user's closures. Reconcile still finds and sends them, unless the user is in IGNORED_AGENTS.</description>
    <isLicensed>false</isLicensed>
    <label>Caserelay Bypass</label>
</CustomPermission>
