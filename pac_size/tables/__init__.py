"""Header and footer detection, value types, and the feature profile of a table."""
