"""Reports, figures and maps."""
