"""A radio simulator: a moving body, a room and an Intel 5300. See docs/simulator.md.

script.perform, worn.follow -> body.Motion -> room.Room -> receiver.Receiver -> packets
"""
