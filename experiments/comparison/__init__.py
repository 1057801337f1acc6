"""`miners compare`: any algorithms on any data, along one swept value.

run        `compare`: from the request to curves, measurements and files
sweeps     the data, minimum count and threads at each swept value
repeating  the command that repeats a run
report     plots, tables and report, from the measurements alone
"""
