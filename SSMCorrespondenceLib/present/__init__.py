"""Results as people see them: the result folder and the HTML reports."""
