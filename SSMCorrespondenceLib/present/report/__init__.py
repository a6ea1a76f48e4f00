"""The toolkit from which every HTML report is made."""
