"""What the first rows say about how a file should be read. Nothing here looks at more than a `Sample`.

`separators` and `header` judge how the rows are cut and where they begin. `baskets`, `table`, `onehot`, `long` and
`lists` each propose `Candidate`s, which `rows` and `columns` gather. A candidate's signs add up to the score that
`choosing` ranks it by. A sign for a layout weighs from 2, for a hint, to 8, for a certainty. Signs about a part of a
reading, such as a header or a column of IDs, count against the less likely way, so they lift no layout over another.

To teach the reader a new kind of file, add a sign or a candidate here, and the file to tests/datasets/real_forms.py.
"""
