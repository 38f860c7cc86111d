"""Runs inside the virtual machine: a shell command a line in, its result a line out."""

import json
import subprocess
import tempfile

with open("/dev/virtio-ports/agent", "r+b", buffering=0) as port:  # noqa: PTH123
    port.write(b'{"booted": true}\n')
    for line in port:
        # A file, since a command may leave a child that holds a pipe open.
        with tempfile.TemporaryFile("w+") as output:
            command = ["sh", "-ec", json.loads(line)]
            status = subprocess.call(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
            output.seek(0)
            reply = json.dumps({"status": status, "output": output.read()}).encode() + b"\n"
        while reply:
            reply = reply[port.write(reply) :]
