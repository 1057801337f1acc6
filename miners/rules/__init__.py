"""Association rules: making them, judging them, and applying them to other data.

Every rule comes from one generator, which splits itemsets and looks up the counts of the two sides.

The result
  result        `Rules`; `measures` has its columns, and `display` its text
  criteria      what a user can ask for; `template` is the part of it that is about the two sides
Making rules
  generate      the generator; `splits` is its kernel, and `subsets` counts the subsets that itemsets lack
  from_itemsets `Itemsets.rules`, `count_rules` and `rule_batches`
  search        `find_rules`, `find_rule_batches` and `rare_rules`
  batches       the stream that both can give; `sampling` tells early how long it will be
  constrained   mining only the itemsets that they need, in the rows that `projection` picks
  best          the top k of a stream of rules; `forecast` refuses a search for them that would take hours
Judging rules
  filtering     `Rules.where`; `post_filter` holds the tests that it shares with the generator
  redundancy    trivial and unproductive rules
  significance  whether each item of a rule adds something; `space` gives the number of tests
  statistics    p-values and intervals
  emptiness     which threshold left a result empty
  evidence      `explain_rule`
Other data
  evaluation    `Rules.evaluate`
  recommending  `Rules.recommend`
"""
