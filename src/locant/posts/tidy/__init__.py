"""From what a format yields to the table of posts, in code that all formats share."""
