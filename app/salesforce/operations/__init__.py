"""What operators ask and do, where that needs Salesforce. The rest is in `app.operations`."""
