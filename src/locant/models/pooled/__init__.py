"""The default model: a small network weighs counted evidence."""
