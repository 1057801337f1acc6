"""Pictures of data, rules and trees."""
