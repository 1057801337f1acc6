"""From saved measurements to what people read.

comparison  the report of any study
panels      rows arranged by data set, and merged over seeds
summaries   the tables of times, speed-ups, data sets and overlaps
model       a report as blocks of plain text, rendered as Markdown and as HTML (report.html.jinja)
plots       curves against the swept value, in the style of figures.mplstyle
tables      Markdown, LaTeX and CSV
provenance  the machine, versions and command of a run
"""
