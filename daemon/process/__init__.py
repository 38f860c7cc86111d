"""What every command's process needs: logs, signals, memory and safe text."""
