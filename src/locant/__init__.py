"""Estimate where social-media users live and where posts were written."""
