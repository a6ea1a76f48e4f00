"""Files to values and back. The only place in the library that knows RAS."""
