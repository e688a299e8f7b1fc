"""What people ask about callouts and do to them: search, actions, files and exports."""
