<?xml version="1.0" encoding="UTF-8"?>
<PermissionSet xmlns="http://soap.sforce.com/2006/04/metadata">
    <description>For the integration user, in a sandbox only: what caserelay selftest needs to create, close and delete Cases of its own, and to see whether the Flow is active.</description>
    {# The minimal profile has none of these. Orgs often require them, so --field may set them. #}
    {% for field in ("Description", "Origin", "Priority", "Reason", "Subject", "Type") %}
    <fieldPermissions>
        <editable>true</editable>
        <field>Case.{{ field }}</field>
        <readable>true</readable>
    </fieldPermissions>
    {% endfor %}
    <label>Caserelay Selftest</label>
    <objectPermissions>
        <allowCreate>true</allowCreate>
        <allowDelete>true</allowDelete>
        <allowEdit>true</allowEdit>
        <allowRead>true</allowRead>
        <modifyAllRecords>false</modifyAllRecords>
        <object>Case</object>
        <viewAllRecords>false</viewAllRecords>
    </objectPermissions>
    {% if endpoint %}
    <userPermissions>
        <enabled>true</enabled>
        <name>EnableNotifications</name>
    </userPermissions>
    {% endif %}
    {# Salesforce grants ViewSetup only together with these two. #}
    <userPermissions>
        <enabled>true</enabled>
        <name>ViewAllUsers</name>
    </userPermissions>
    <userPermissions>
        <enabled>true</enabled>
        <name>ViewRoles</name>
    </userPermissions>
    <userPermissions>
        <enabled>true</enabled>
        <name>ViewSetup</name>
    </userPermissions>
</PermissionSet>
