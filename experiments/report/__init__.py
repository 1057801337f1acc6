"""From saved measurements to what people read: plots, tables, and one report in Markdown and HTML."""
