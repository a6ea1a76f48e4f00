"""What can be measured on each subject: its size, and what the user defines."""
