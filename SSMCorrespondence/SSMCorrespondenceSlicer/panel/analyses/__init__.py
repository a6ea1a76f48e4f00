"""The pages of the Analyse tab. Their controls are named after the keywords that they give."""
