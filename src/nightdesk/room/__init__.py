"""The reading room: the project in a browser, and its reports as files to share."""
