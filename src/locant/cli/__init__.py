"""The command line: parse arguments, call a job, show the result."""
