"""Generated cohorts, for demonstrations and for tests with a known answer."""
