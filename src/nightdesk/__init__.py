"""An unattended research desk."""
