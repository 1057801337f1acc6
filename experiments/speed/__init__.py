"""`miners speed`: our miners side by side with the peers, against the project's targets."""
