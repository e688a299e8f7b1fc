<?xml version="1.0" encoding="UTF-8"?>
<Flow xmlns="http://soap.sforce.com/2006/04/metadata">
    {% if endpoint %}
    <actionCalls>
        <name>Send</name>
        <label>Send</label>
        <locationX>50</locationX>
        <locationY>550</locationY>
        <actionName>Case.Caserelay_Case_Closed</actionName>
        <actionType>outboundMessage</actionType>
        <faultConnector>
            <targetReference>Record_Send_Fault</targetReference>
        </faultConnector>
        <flowTransactionModel>CurrentTransaction</flowTransactionModel>
    </actionCalls>
    {% endif %}
    <apiVersion>{{ api_version }}</apiVersion>
    <assignments>
        <description>Even the fault could not be recorded. A fault with no path would undo the agent's save. caserelay finds the closure by itself.</description>
        <name>Leave_To_Reconcile</name>
        <label>Leave to Reconcile</label>
        <locationX>550</locationX>
        <locationY>850</locationY>
        <assignmentItems>
            <assignToReference>Fault_Message</assignToReference>
            <operator>Assign</operator>
            <value>
                <elementReference>$Flow.FaultMessage</elementReference>
            </value>
        </assignmentItems>
    </assignments>
    <decisions>
        <description>For data loads. It skips the rest of this Flow, but reconcile still finds these closures unless the user is in IGNORED_AGENTS.</description>
        <name>Is_Bypassed</name>
        <label>Bypassed?</label>
        <locationX>50</locationX>
        <locationY>250</locationY>
        <defaultConnector>
            <targetReference>Stamp</targetReference>
        </defaultConnector>
        <defaultConnectorLabel>Not Bypassed</defaultConnectorLabel>
        <rules>
            <name>Bypassed</name>
            <conditionLogic>and</conditionLogic>
            <conditions>
                <leftValueReference>$Permission.Caserelay_Bypass</leftValueReference>
                <operator>EqualTo</operator>
                <rightValue>
                    <booleanValue>true</booleanValue>
                </rightValue>
            </conditions>
            <label>Bypassed</label>
        </rules>
    </decisions>
    <decisions>
        <description>A sandbox refresh copies this Flow and any outbound message's address, so a copy must do nothing.</description>
        <name>Which_Org</name>
        <label>Which Org?</label>
        <locationX>176</locationX>
        <locationY>130</locationY>
        <defaultConnectorLabel>A Copy</defaultConnectorLabel>
        <rules>
            <name>Own_Org</name>
            <conditionLogic>and</conditionLogic>
            <conditions>
                <leftValueReference>Is_Own_Org</leftValueReference>
                <operator>EqualTo</operator>
                <rightValue>
                    <booleanValue>true</booleanValue>
                </rightValue>
            </conditions>
            <connector>
                <targetReference>Is_Bypassed</targetReference>
            </connector>
            <label>Own Org</label>
        </rules>
    </decisions>
    <description>When a Case moves to closed, stamps when and by whom{{ ", and tells caserelay" if endpoint }}.</description>
    <formulas>
        <description>Characters 3 to 15 are the same in both forms of an id. The whole id must not stand here: a sandbox refresh would replace it with the sandbox's own.</description>
        <name>Is_Own_Org</name>
        <dataType>Boolean</dataType>
        <expression>MID({!$Organization.Id}, 3, 13) = "{{ own_org }}"</expression>
    </formulas>
    {% if endpoint %}
    <formulas>
        <description>Cut to fit Last Error.</description>
        <name>Send_Fault</name>
        <dataType>String</dataType>
        <expression>LEFT("The message was not sent: " &amp; {!$Flow.FaultMessage}, 255)</expression>
    </formulas>
    {% endif %}
    <formulas>
        <description>Cut to fit Last Error.</description>
        <name>Stamp_Fault</name>
        <dataType>String</dataType>
        <expression>LEFT("The Case was not stamped: " &amp; {!$Flow.FaultMessage}, 255)</expression>
    </formulas>
    <label>Caserelay Case Closed</label>
    <processType>AutoLaunchedFlow</processType>
    {% if endpoint %}
    <recordCreates>
        <description>Shows the fault in the list of undelivered callouts. caserelay finds the closure by itself.</description>
        <name>Record_Send_Fault</name>
        <label>Record Send Fault</label>
        <locationX>300</locationX>
        <locationY>700</locationY>
        <faultConnector>
            <targetReference>Leave_To_Reconcile</targetReference>
        </faultConnector>
        <inputAssignments>
            <field>Agent_Id__c</field>
            <value>
                <elementReference>$User.Id</elementReference>
            </value>
        </inputAssignments>
        <inputAssignments>
            <field>Case__c</field>
            <value>
                <elementReference>$Record.Id</elementReference>
            </value>
        </inputAssignments>
        <inputAssignments>
            <field>Last_Error__c</field>
            <value>
                <elementReference>Send_Fault</elementReference>
            </value>
        </inputAssignments>
        <inputAssignments>
            <field>State__c</field>
            <value>
                <stringValue>flow_fault</stringValue>
            </value>
        </inputAssignments>
        <object>{{ names.callout_object }}</object>
    </recordCreates>
    {% endif %}
    <recordCreates>
        <description>Shows the fault in the list of undelivered callouts. The closure is sent without the stamps.</description>
        <name>Record_Stamp_Fault</name>
        <label>Record Stamp Fault</label>
        <locationX>300</locationX>
        <locationY>400</locationY>
        {% if endpoint %}
        <connector>
            <isGoTo>true</isGoTo>
            <targetReference>Send</targetReference>
        </connector>
        <faultConnector>
            <isGoTo>true</isGoTo>
            <targetReference>Send</targetReference>
        </faultConnector>
        {% else %}
        <faultConnector>
            <targetReference>Leave_To_Reconcile</targetReference>
        </faultConnector>
        {% endif %}
        <inputAssignments>
            <field>Agent_Id__c</field>
            <value>
                <elementReference>$User.Id</elementReference>
            </value>
        </inputAssignments>
        <inputAssignments>
            <field>Case__c</field>
            <value>
                <elementReference>$Record.Id</elementReference>
            </value>
        </inputAssignments>
        <inputAssignments>
            <field>Last_Error__c</field>
            <value>
                <elementReference>Stamp_Fault</elementReference>
            </value>
        </inputAssignments>
        <inputAssignments>
            <field>State__c</field>
            <value>
                <stringValue>flow_fault</stringValue>
            </value>
        </inputAssignments>
        <object>{{ names.callout_object }}</object>
    </recordCreates>
    <recordUpdates>
        <description>caserelay sees the Case later, which may be after another edit or a reopen. If a rule refuses the stamps, the closure is sent without them.</description>
        <name>Stamp</name>
        <label>Stamp</label>
        <locationX>50</locationX>
        <locationY>400</locationY>
        {% if endpoint %}
        <connector>
            <targetReference>Send</targetReference>
        </connector>
        {% endif %}
        <faultConnector>
            <targetReference>Record_Stamp_Fault</targetReference>
        </faultConnector>
        <inputAssignments>
            <field>{{ names.closed_at }}</field>
            <value>
                <elementReference>$Record.ClosedDate</elementReference>
            </value>
        </inputAssignments>
        <inputAssignments>
            <field>{{ names.closed_by }}</field>
            <value>
                <elementReference>$User.Id</elementReference>
            </value>
        </inputAssignments>
        <inputReference>$Record</inputReference>
    </recordUpdates>
    <start>
        <locationX>50</locationX>
        <locationY>0</locationY>
        <connector>
            <targetReference>Which_Org</targetReference>
        </connector>
        <doesRequireRecordChangedToMeetCriteria>true</doesRequireRecordChangedToMeetCriteria>
        <filterLogic>and</filterLogic>
        <filters>
            <field>IsClosed</field>
            <operator>EqualTo</operator>
            <value>
                <booleanValue>true</booleanValue>
            </value>
        </filters>
        <object>Case</object>
        <recordTriggerType>CreateAndUpdate</recordTriggerType>
        <triggerType>RecordAfterSave</triggerType>
    </start>
    <status>Draft</status>
    <triggerOrder>2000</triggerOrder>
    <variables>
        <name>Fault_Message</name>
        <dataType>String</dataType>
        <isCollection>false</isCollection>
        <isInput>false</isInput>
        <isOutput>false</isOutput>
    </variables>
</Flow>
