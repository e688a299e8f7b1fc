<?xml version="1.0" encoding="UTF-8"?>
<CustomObject xmlns="http://soap.sforce.com/2006/04/metadata">
    <deploymentStatus>Deployed</deploymentStatus>
    <description>A closure on its way to the workforce API. Kept up to date by caserelay.</description>
    <enableReports>true</enableReports>
    <label>{{ label_prefix }}Callout</label>
    <nameField>
        <displayFormat>CO-{00000000}</displayFormat>
        <label>Callout Number</label>
        <type>AutoNumber</type>
    </nameField>
    <pluralLabel>{{ label_prefix }}Callouts</pluralLabel>
    <sharingModel>ReadWrite</sharingModel>
</CustomObject>
