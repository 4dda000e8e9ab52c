"""What every layer may use: errors, limits, safe writing, and the record of a choice."""
