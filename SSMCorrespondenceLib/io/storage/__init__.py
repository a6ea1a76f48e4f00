"""The product's own files: archives, their schemas, and the contents of result folders."""
