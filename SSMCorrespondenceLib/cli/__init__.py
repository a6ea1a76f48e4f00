"""The command line. The Slicer module also runs it, in a child process, for all long work."""
