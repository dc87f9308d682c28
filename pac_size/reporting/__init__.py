"""Format results as tables, reports and plots."""
