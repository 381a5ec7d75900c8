"""The table of posts: reading it, writing it, and turning it into subjects."""
