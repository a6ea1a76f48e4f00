"""Workers and the resume cache. They know nothing of shapes."""
