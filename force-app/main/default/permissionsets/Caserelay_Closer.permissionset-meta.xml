<?xml version="1.0" encoding="UTF-8"?>
<PermissionSet xmlns="http://soap.sforce.com/2006/04/metadata">
    <description>For everyone who closes Cases: {{ "grants Send Outbound Messages, and " if endpoint }}shows the stamps, which only the Flow writes.</description>
    <fieldPermissions>
        <editable>false</editable>
        <field>Case.{{ names.closed_at }}</field>
        <readable>true</readable>
    </fieldPermissions>
    <fieldPermissions>
        <editable>false</editable>
        <field>Case.{{ names.closed_by }}</field>
        <readable>true</readable>
    </fieldPermissions>
    <label>Caserelay Closer</label>
    {% if endpoint %}
    <userPermissions>
        <enabled>true</enabled>
        <name>EnableNotifications</name>
    </userPermissions>
    {% endif %}
</PermissionSet>
