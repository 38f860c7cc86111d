"""The daemon at work: its loop, its sources and systemd."""
