"""Setting csid up as a service."""
