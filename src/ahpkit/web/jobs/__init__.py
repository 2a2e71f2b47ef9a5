"""Long-running jobs. They run in worker processes, so that they delay no other request."""
