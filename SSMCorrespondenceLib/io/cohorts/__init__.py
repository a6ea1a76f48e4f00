"""From files, folders and tables to subjects and their shapes."""
