"""From columns of labels, predictions or scores to simultaneous confidence intervals."""
