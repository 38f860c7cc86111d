"""One module for each `csid` command."""
