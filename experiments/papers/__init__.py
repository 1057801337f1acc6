"""`miners reproduce`: one script for each table, figure and experiment, each saying what to measure and to report."""
