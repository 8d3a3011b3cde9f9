"""`roadtally aim`: a page for a phone, on which to aim the camera and draw the lines."""
