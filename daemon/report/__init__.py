"""What csid saw, after the fact: the report, its spreadsheet, and the plot of a recording."""
