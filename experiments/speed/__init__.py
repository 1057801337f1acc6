"""`miners speed`: our miners side by side with the peers, against the project's targets.

workloads  what is measured, and who takes part
run        measuring it
ratios     how many times faster we are than the closest peer
report     the targets and the page
chart      the page's picture
"""
