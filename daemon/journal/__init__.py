"""The journal: events and watched time, kept on disk."""
