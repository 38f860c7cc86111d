"""Prints events with pyzmq alone: python plain_pyzmq.py [ENDPOINT]."""

import json
import sys

import zmq

socket = zmq.Context.instance().socket(zmq.SUB)
socket.heartbeat_ivl, socket.heartbeat_timeout = 1000, 3000  # notice a peer that lost power
socket.rcvhwm = 0  # no limit: a full queue would hide the heartbeat, and drop the connection
socket.connect(sys.argv[1] if sys.argv[1:] else "ipc:///run/csid/events")
socket.subscribe("")  # every topic; "fog." would be the freezes alone

while True:
    if not socket.poll(3000):  # a status comes each second
        print("the daemon is gone", flush=True)
        continue
    topic, body = socket.recv_multipart()
    if topic != b"status":
        event = json.loads(body)
        print(event["source"], event["topic"], event["label"], event["start_s"], flush=True)
