"""The make and model of a vehicle that comes towards the camera."""
