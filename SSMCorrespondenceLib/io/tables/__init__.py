"""Tables, as spreadsheets save and read them."""
