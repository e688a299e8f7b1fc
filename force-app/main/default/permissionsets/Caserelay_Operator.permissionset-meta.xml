<?xml version="1.0" encoding="UTF-8"?>
<PermissionSet xmlns="http://soap.sforce.com/2006/04/metadata">
    <description>For admins who watch callouts: shows the Callouts tab, and lets them name an agent and tick Resend.</description>
    <fieldPermissions>
        <editable>true</editable>
        <field>{{ names.callout_object }}.Agent_Id__c</field>
        <readable>true</readable>
    </fieldPermissions>
    <fieldPermissions>
        <editable>false</editable>
        <field>{{ names.callout_object }}.Attempts__c</field>
        <readable>true</readable>
    </fieldPermissions>
    <fieldPermissions>
        <editable>false</editable>
        <field>{{ names.callout_object }}.Case__c</field>
        <readable>true</readable>
    </fieldPermissions>
    <fieldPermissions>
        <editable>false</editable>
        <field>{{ names.callout_object }}.Key__c</field>
        <readable>true</readable>
    </fieldPermissions>
    <fieldPermissions>
        <editable>false</editable>
        <field>{{ names.callout_object }}.Last_Attempt_At__c</field>
        <readable>true</readable>
    </fieldPermissions>
    <fieldPermissions>
        <editable>false</editable>
        <field>{{ names.callout_object }}.Last_Error__c</field>
        <readable>true</readable>
    </fieldPermissions>
    <fieldPermissions>
        <editable>false</editable>
        <field>{{ names.callout_object }}.Last_Status_Code__c</field>
        <readable>true</readable>
    </fieldPermissions>
    <fieldPermissions>
        <editable>true</editable>
        <field>{{ names.callout_object }}.Resend__c</field>
        <readable>true</readable>
    </fieldPermissions>
    <fieldPermissions>
        <editable>false</editable>
        <field>{{ names.callout_object }}.State__c</field>
        <readable>true</readable>
    </fieldPermissions>
    <label>Caserelay Operator</label>
    <objectPermissions>
        <allowCreate>false</allowCreate>
        <allowDelete>false</allowDelete>
        <allowEdit>true</allowEdit>
        <allowRead>true</allowRead>
        <modifyAllRecords>false</modifyAllRecords>
        <object>{{ names.callout_object }}</object>
        <viewAllRecords>true</viewAllRecords>
    </objectPermissions>
    <tabSettings>
        <tab>{{ names.callout_object }}</tab>
        <visibility>Visible</visibility>
    </tabSettings>
</PermissionSet>
