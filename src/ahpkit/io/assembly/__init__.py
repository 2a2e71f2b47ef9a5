"""From the regions of all sheets to one Study: what is derived, who judged, and which comparison is under which."""
