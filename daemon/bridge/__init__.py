"""A subscriber that passes events on to Home Assistant over MQTT, and health to Prometheus."""
