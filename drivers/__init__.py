"""From bytes to timed CSI packets: sources, framing, decoding and the stream clock."""
