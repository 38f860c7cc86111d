# Settings for `csid run --config FILE`; the services read /etc/csid/config.yaml.
# Every value here is the default. Relative paths count from this file's folder.
version: 1

# Where CSI comes from. An address is netlink (an Intel 5300), serial:///dev/PORT (an ESP32),
# udp://HOST:PORT (Nexmon) or tcp://HOST:PORT, on which csid listens, "-", or the path of a FIFO
# or file. The name appears in events. `sender` picks a MAC address, else the busiest is followed.
sources:
  - name: netlink
    address: netlink
  # - name: hall
  #   address: tcp://127.0.0.1:8090

netlink:
  # Used if the driver is not listed in /proc/net/connector; else 26. Kernels before 3.10: 25.
  group:
  # The kernel's receive buffer, which bridges stalls.
  buffer_mb: 16

# Model folders of your own. Each replaces the bundled model of its task.
models:
  # - models/my-gestures

# `watch` keeps false freezes rare, for an unattended room. `test` finds most freezes, for a
# supervised gait test.
freezes: watch

# Settings for your room. A task is motion, gesture, gait or custom. A source may have a `detect`
# of its own, whose keys replace these. `csid replay FILE --config config.yaml` tries them.
detect:
  # gait: off
  # motion:
  #   sensitivity: 0.3 # from 0 to 1; 0.5 is the model's own
  #   hold_s: 30
  # gesture:
  #   ignore: [draw_x]

# Where events are published. `default` is an ipc:// socket that only the owner and the group
# can open, and that `csid listen` finds. An address that other machines can reach needs `curve`.
publish:
  - default
  # - tcp://0.0.0.0:5556

# Where raw records and pictures are served. Unless set, beside each endpoint above.
bulk:
  # - ipc:///run/csid/events.bulk
  # - tcp://0.0.0.0:5557

# Encrypts every tcp:// endpoint and admits only these clients. `csid keys NAME` makes a pair.
curve:
  # secret_key: keys/server.key_secret
  # clients:
  #   - keys/laptop.key

journal:
  enabled: true
  # Unless set: /var/lib/csid/journal for the service, else ~/.local/state/csid/journal.
  folder:

# For `csid bridge`. With `mqtt` or `metrics` set, `csid install` makes it a service too.
bridge:
  # mqtt: mqtt://csid@homeassistant.local:1883
  # password_file: keys/mqtt-password
  # metrics: 127.0.0.1:9530
  # Freezes are health data. Unless this is true, the bridge passes one on as the activity `other`.
  share_freezes: false

log:
  level: info # debug, info, warning or error
  format: text # or json
