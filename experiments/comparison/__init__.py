"""`miners compare`: any algorithms on any data, along one swept value."""
