"""One short module for each command, which joins the stages of its job."""
